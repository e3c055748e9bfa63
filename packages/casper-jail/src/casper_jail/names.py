"""The names in a project that programs outside the jail run or obey."""

HARNESS_FILES = (".magi.lua", ".balthasar.lua", ".pi")
PROTECTED = (".git", *HARNESS_FILES)
