"""Work for an interpreter: its parser, its C modules, and plain Python."""
import ast, difflib, json, re, sqlite3, typing
text = open(typing.__file__).read()
db = sqlite3.connect(":memory:")
db.execute("create table words(word)")
for turn in range(20):
    json.loads(json.dumps(ast.dump(ast.parse(text)).split(",")))
    db.executemany("insert into words values (?)", zip(re.findall(r"\w+", text)))
    list(difflib.unified_diff(text.splitlines(), text.replace("self", "this").splitlines()))
db.execute("select word, count(*) from words group by 1").fetchall()
