"""What any program needs, with no knowledge of tools. It imports only `errors` from the rest of casper.

`directories` says where casper's own files go, `storage` reads and replaces them, `jsontext` is their format and the
wire's, and `locking` lets processes take turns over them. Bytes become text in `encodings`; `text`, `escapes` and
`width` then split, clean and measure it. `deadline` bounds a wait, and `stderr` warns without hanging. `cpython` holds
every use of CPython's private names, each with its public fallback; `importer` and `jsontext` use it to start quickly.
"""
