import assert from "node:assert/strict";
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import test from "node:test";
import { findExecutables, probeServer } from "./executable.ts";

function createExecutable(directory: string, script = "cat"): string {
  mkdirSync(directory);
  const executable = path.join(directory, "shapelint");
  writeFileSync(executable, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return executable;
}

test("the selected environment precedes PATH", async () => {
  using root = mkdtempDisposableSync(path.join(tmpdir(), "shapelint-"));
  const [environment, global] = [path.join(root.path, "venv"), path.join(root.path, "global")];
  const expected = [createExecutable(environment), createExecutable(global)];
  assert.deepEqual(await findExecutables(path.join(environment, "python"), global), expected);
  assert.deepEqual(await findExecutables(undefined, global), expected.slice(1));
});

test("a relative PATH entry is not searched", async () => {
  using root = mkdtempDisposableSync(path.join(tmpdir(), "shapelint-"));
  const directory = path.dirname(createExecutable(path.join(root.path, "bin")));
  assert.deepEqual(await findExecutables(undefined, path.relative(".", directory)), []);
});

test("the probe returns the message of a server that cannot start", async () => {
  using root = mkdtempDisposableSync(path.join(tmpdir(), "shapelint-"));
  const broken = createExecutable(path.join(root.path, "broken"), "echo 'needs the lsp extra' >&2; exit 2");
  assert.match((await probeServer(broken)) ?? "", /needs the lsp extra/);
  assert.equal(await probeServer(createExecutable(path.join(root.path, "working"))), undefined);
});
