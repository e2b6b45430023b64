"""From decisions to rules, and from rules to what the gate holds."""
