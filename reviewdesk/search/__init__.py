"""Finding code at the reviewed revision: definitions, uses and masked snippets."""
