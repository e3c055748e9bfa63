casper run cat path=README.md limit=20
#> return 42
casper run cat path=old.c encoding=shift-jis numbers=true
#> 1\\t// 開く
casper run ls path=docs
#> page\.md
casper run find 'glob=*.{py,lua}'
#> "tool\.py"
casper run grep 'pattern=def main' 'glob=*.py' after=2 group=true
#> tool\.py\\n1:def main\(\):\\n2- +return 42
casper run write path=notes/todo.txt contents='buy milk'
casper run edit path=notes/todo.txt old=milk new=tea
casper run write path=notes/done.txt contents='bought tea'
casper run patch old=notes/todo.txt new=notes/done.txt
#> -buy tea
casper run apply "patch=$(diff -u notes/todo.txt notes/done.txt)"
casper run undo list=true
#> apply.*write.*edit.*write
export CASPER_SESSION=demo
casper run shell 'command=cd docs && ls'
#> page\.md
casper run pwd
#> project/docs
casper run shell 'command=sleep 1; echo ready' background=true until=ready
#> started\\nready
casper run job
#> sleep 1; echo ready
id=$(casper run term 'command=python3 -q' 'until=>>>' | grep -oE 't[0-9a-f]{20}' | head -1)
casper run term id=$id 'type=6 * 7' press=enter 'until=>>>'
#> 42
casper run term id=$id close=true
#> closed
echo '{"tool":"cat","args":{"path":"LICENSE","limit":1},"cwd":"."}' | casper run
#> def main
echo '{"path":"LICENSE","limit":1}' | casper run cat
#> def main
casper run cat --help
#> usage: casper run cat
CASPER_CONFIGURE='{"tools":{"shell":{"off":true}},"paint":false}' casper tools
#> (?s)\A(?!.*"name":"shell").*"name":"cat"
echo 'casper.output_bytes = 65536; casper.tools.dino.off = true' | casper configure
#> "refused":\[\]
echo 'magi.casper = { paint = true }' | casper configure
#> "set":\["paint"\]
casper run hexe what=tabs
casper run oslo what=env.get name=EDITOR
#> hexe is not running.*\n.*oslo is not running
echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ls"}}' | casper mcp
#> README\.md
