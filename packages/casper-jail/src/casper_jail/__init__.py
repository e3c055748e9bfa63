"""The jail, which confines what a model does through casper. docs/jail.md says what it stops.

The rule is that whatever a jailed command can write, casper acts on only from inside that jail. A `policy` says what is
allowed; `readable`, `guarded` and `variables` work out its details, with `paths`. `entering` forks a child into it: by
`namespaces` and `mounts` where the system allows them, and then by `landlock` and `seccomp`. Where the kernel can do
none of that, `readonly` lets reading go on. `report` words what a call ran into, and `diagnosis` what this machine
offers. `placeholder` creates a granted path that is missing, and `sweeping` removes an idle tmp.
`process/spawning.py` and `process/confined.py` are what put programs and primitives inside.
"""
