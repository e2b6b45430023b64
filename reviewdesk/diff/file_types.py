"""What a path says about a file: its language, and whether it is a test or an illustration."""

import re
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    lexer: tuple[str, str]  # Pygments' module and class.


# Asking Pygments would import every lexer's table.
# The name, the lexer below `pygments.lexers`, then the endings and whole names of files.
_TABLE = (
    ("Python", "python.PythonLexer", ".py .pyi .pyw"),
    ("Notebook", "python.PythonLexer", ".ipynb"),
    ("Cython", "python.CythonLexer", ".pyx .pxd"),
    ("Starlark", "python.PythonLexer", ".bzl .bazel .star"),
    ("JavaScript", "javascript.JavascriptLexer", ".js .mjs .cjs"),
    ("JavaScript", "jsx.JsxLexer", ".jsx"),
    ("TypeScript", "javascript.TypeScriptLexer", ".ts .mts .cts"),
    ("TypeScript", "jsx.TsxLexer", ".tsx"),
    ("Go", "go.GoLexer", ".go"),
    ("Rust", "rust.RustLexer", ".rs"),
    ("Java", "jvm.JavaLexer", ".java"),
    ("Kotlin", "jvm.KotlinLexer", ".kt .kts"),
    ("Scala", "jvm.ScalaLexer", ".scala .sbt"),
    ("Groovy", "jvm.GroovyLexer", ".groovy .gradle jenkinsfile"),
    ("Clojure", "jvm.ClojureLexer", ".clj .cljs .cljc .edn"),
    ("C", "c_cpp.CLexer", ".c .h"),
    ("C++", "c_cpp.CppLexer", ".cc .cpp .cxx .hh .hpp .hxx .cu .ino"),
    ("C#", "dotnet.CSharpLexer", ".cs"),
    ("F#", "dotnet.FSharpLexer", ".fs .fsx"),
    ("Visual Basic", "dotnet.VbNetLexer", ".vb .vbs .bas"),
    ("Pascal", "pascal.DelphiLexer", ".pas .dpr"),
    ("Nim", "nimrod.NimrodLexer", ".nim"),
    ("Crystal", "crystal.CrystalLexer", ".cr"),
    ("CoffeeScript", "javascript.CoffeeScriptLexer", ".coffee"),
    ("Elm", "elm.ElmLexer", ".elm"),
    ("Objective-C", "objective.ObjectiveCLexer", ".m .mm"),
    ("Swift", "objective.SwiftLexer", ".swift"),
    ("Dart", "javascript.DartLexer", ".dart"),
    ("Zig", "zig.ZigLexer", ".zig"),
    ("Ruby", "ruby.RubyLexer", ".rb .rake .gemspec gemfile rakefile vagrantfile"),
    ("PHP", "php.PhpLexer", ".php"),
    ("Perl", "perl.PerlLexer", ".pl .pm"),
    ("Lua", "scripting.LuaLexer", ".lua"),
    ("R", "r.SLexer", ".r"),
    ("Julia", "julia.JuliaLexer", ".jl"),
    ("Elixir", "erlang.ElixirLexer", ".ex .exs"),
    ("Erlang", "erlang.ErlangLexer", ".erl .hrl"),
    ("Haskell", "haskell.HaskellLexer", ".hs"),
    ("OCaml", "ml.OcamlLexer", ".ml .mli"),
    ("Nix", "nix.NixLexer", ".nix"),
    ("Solidity", "solidity.SolidityLexer", ".sol"),
    ("Shell", "shell.BashLexer", ".sh .bash .zsh .ksh .bats .bashrc .zshrc .profile"),
    ("Fish", "shell.FishShellLexer", ".fish"),
    ("PowerShell", "shell.PowerShellLexer", ".ps1 .psm1"),
    ("Batch", "shell.BatchLexer", ".bat .cmd"),
    ("SQL", "sql.SqlLexer", ".sql"),
    ("GraphQL", "graphql.GraphQLLexer", ".graphql .gql"),
    ("Protocol Buffers", "dsls.ProtoBufLexer", ".proto"),
    ("HTML", "html.HtmlLexer", ".html .htm"),
    ("Vue", "html.HtmlLexer", ".vue"),
    ("Svelte", "html.HtmlLexer", ".svelte"),
    ("XML", "html.XmlLexer", ".xml .svg .xsd .plist .csproj"),
    ("CSS", "css.CssLexer", ".css .tcss"),
    ("SCSS", "css.ScssLexer", ".scss"),
    ("Less", "css.LessCssLexer", ".less"),
    ("JSON", "data.JsonLexer", ".json .jsonl .jsonc .sarif"),
    ("YAML", "data.YamlLexer", ".yml .yaml"),
    ("TOML", "configs.TOMLLexer", ".toml pipfile"),
    ("INI", "configs.IniLexer", ".ini .cfg .editorconfig .properties .env"),
    ("Terraform", "configs.TerraformLexer", ".tf .tfvars .hcl"),
    ("Dockerfile", "configs.DockerLexer", ".dockerfile dockerfile containerfile"),
    ("Make", "make.MakefileLexer", ".mk makefile gnumakefile"),
    ("CMake", "make.CMakeLexer", ".cmake cmakelists.txt"),
    ("Markdown", "markup.MarkdownLexer", ".md .markdown .mdx"),
    ("reStructuredText", "markup.RstLexer", ".rst"),
    ("TeX", "markup.TexLexer", ".tex"),
    ("Diff", "diff.DiffLexer", ".diff .patch"),
)
_ROWS = {key: row for row in _TABLE for key in row[2].split()}

# Languages that call each other's functions by name.
_FAMILIES: tuple[tuple[str, ...], ...] = (
    ("JavaScript", "TypeScript", "Vue", "Svelte", "CoffeeScript"),
    ("C", "C++", "Objective-C", "Swift"),
    ("Java", "Kotlin", "Scala", "Groovy"),
    ("C#", "F#", "Visual Basic"),
    ("Python", "Cython"),
    ("CSS", "SCSS", "Less"),
)
# Templates that hold a language's code.
_TEMPLATES = {
    "Ruby": (".erb", ".haml", ".slim", ".jbuilder"),
    "PHP": (".phtml",),
    "C#": (".cshtml", ".razor"),
}
_PROSE = ("Markdown", "reStructuredText", "TeX", "Diff")
_SETTINGS = ("JSON", "YAML", "TOML", "INI", "XML")

_TEST_FOLDER = (
    r"(?i:(?:.*[._-])?tests|test|__(?:tests?|mocks|fixtures)__|e2e|playwright|cypress"
    r"|tests?[_-]?(?:data|utils?|helpers?|fixtures|resources|support|suite|cases)"
    r"|(?:unit|integration|e2e|smoke)[_-]?tests?)|.*[a-z]Tests|(?:android|common|jvm)Test|.*\.Test"
)
_TEST_FILE = (
    r"(?i:(?:test_.*|.*_(?:unit)?tests?|tests?|conftest)\.\w+|.*_spec\.(?:rb|lua|cr|js|ts)"
    r"|.*[.-](?:tests?|spec|cy|e2e)\.[cm]?[jt]sx?|.*[.-]test\.(?:ya?ml|json|properties|toml|ini|env)"
    r"|\.env\.test(?:ing)?)|.*[a-z\d]Tests?\.\w+"
)
_ILLUSTRATION_FILE = (
    r"(?i).*(?:\.(?:mdx?|markdown|rst|adoc|pot?)|[._-](?:example|sample|template)"
    r"|\.(?:example|sample|template)\.\w+|-(?:example|sample)\.\w+)"
)
_TRANSLATION = r"(?i)(?:^|/)(?:lang|locales?|translations?|i18n)/[a-z]{2}(?:[_-][a-z]{2,4})?[/.]"
_DATA_ENDINGS = (".json", ".yml", ".yaml", ".toml", ".xml", ".txt", ".csv", ".html", ".properties")


def language_of(path: str) -> Language | None:
    file = path.rpartition("/")[2].lower()
    row = _ROWS.get(file) or _ROWS.get(file[file.rfind(".") :]) or _ROWS.get(file.partition(".")[0])
    if row is None:
        return None
    module, _, lexer = row[1].partition(".")
    return Language(row[0], (f"pygments.lexers.{module}", lexer))


def endings_that_use(path: str) -> tuple[str, ...]:
    """The endings of the files whose code may name what this file defines. Prose has none."""
    language, name = language_of(path), path.rpartition("/")[2]
    if language is None:
        return (
            ()
            if "." not in name or name.endswith((".txt", ".adoc", ".po", ".csv"))
            else (name[name.rfind(".") :],)
        )
    if language.name in _PROSE:
        return ()
    family = next((it for it in _FAMILIES if language.name in it), (language.name,))
    if is_settings(path):
        family = tuple(row[0] for row in _TABLE if row[0] not in (*_PROSE, *_SETTINGS, "Notebook"))
    own = (key for key, row in _ROWS.items() if row[0] in family and key.startswith("."))
    return (*own, *_TEMPLATES.get(language.name, ()))


def is_settings(path: str) -> bool:
    return (language := language_of(path)) is not None and language.name in _SETTINGS


def is_test(path: str) -> bool:
    """Only the conventions of tools count, not a word in a name: `mock_exam.py` is code."""
    *folders, name = path.split("/")
    return bool(
        re.fullmatch(_TEST_FILE, name)
        or any(re.fullmatch(_TEST_FOLDER, folder) for folder in folders)
        or _is_under(r"testing|specs?|fixtures?|mocks?", path)
    )


def is_illustration(path: str) -> bool:
    """A document, an example or a translation, where unsafe code and made-up secrets are expected."""
    *folders, name = path.split("/")
    return bool(
        re.fullmatch(_ILLUSTRATION_FILE, name)
        or "examples" in folders
        or re.search(_TRANSLATION, path)
        or _is_under(r"docs?|examples?|samples?|locales?|translations?|i18n", path)
    )


def _is_under(names: str, path: str) -> bool:
    """Packages have such names too, as in `com/example/`. So code counts only under a top folder."""
    folders = path.lower().split("/")[:-1]
    is_data = path.lower().endswith(_DATA_ENDINGS)
    return any(re.fullmatch(names, folder) for folder in (folders if is_data else folders[:1]))
