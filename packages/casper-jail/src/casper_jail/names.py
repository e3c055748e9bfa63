"""The names in a project that programs outside the jail run or obey."""

COPIES = "jail-config"  # in a git directory, where a jailed git finds its private copies

# magi asks the person before these are changed.
PROTECTED = (".git", ".magi.lua", ".balthasar.lua", ".pi")
HARNESS_FILES = frozenset((
    *PROTECTED[1:], ".mcp.json", ".codex", ".gemini", ".claude", ".cursor", ".vscode", ".agents", "opencode.json",
    "opencode.jsonc", ".opencode",
))  # fmt: skip
# A harness sends these to its model, wherever they lead. In lower case, since some take any.
INSTRUCTIONS = frozenset((
    "agents.md", "agent.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md", "context.md",
    "copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules",
))  # fmt: skip
# The hooks that git runs in a clone, for a `core.hooksPath` that holds other work too.
HOOKS = (
    "applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
    "commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "reference-transaction",
    "pre-auto-gc", "post-rewrite", "sendemail-validate", "post-index-change",
)  # fmt: skip
