"""Uses Kiln through Judge0's own SDK, and prints what came of it. Every call names its client."""

import json
import sys

import judge0
from judge0 import Client, File, Filesystem

url, key = sys.argv[1:]
client = Client(url, {"X-Auth-Token": key})


def run(source, language, **options):
    return judge0.run(client=client, source_code=source, language=language, **options)


doubles = "#include <cstdio>\nint main() { int n; scanf(\"%d\", &n); printf(\"%d\\n\", 2 * n); }"
cases = [(f"{n}", f"{2 * n + (n == 3)}") for n in range(22)]
greeting = run("print('héllo', input())", judge0.PYTHON, stdin="wörld", memory_limit=64000.0)
reader = run(
    "cat data/in.txt",
    judge0.BASH,
    additional_files=Filesystem(content=[File(name="data/in.txt", content="from a file")]),
)
project = run("", judge0.MULTI_FILE, additional_files=Filesystem(content=File(name="run", content="echo ran")))
wrong = run("int main() { x }", judge0.C)
later = judge0.async_run(client=client, source_code="def main() printdln(42)", language=1001)

print(json.dumps({
    "version": client.version,
    "batchSize": client.config.max_submission_batch_size,
    "statuses": len(client.get_statuses()),
    "sourceFile": client.get_language(71).source_file,
    "greeting": [greeting.stdout, greeting.status, greeting.memory_limit, greeting.finished_at >= greeting.created_at],
    "cases": [each.status for each in run(doubles, judge0.CPP, test_cases=cases)],
    "reader": reader.stdout,
    "project": project.stdout,
    "wrong": [wrong.status, "error" in wrong.compile_output],
    "later": judge0.wait(client=client, submissions=later).stdout,
}))
