import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import which from "which";

const PROBE_TIMEOUT_MILLISECONDS = 30_000;

/** Return each `shapelint` executable in the environment of `interpreter`, then those on `searchPath`. */
export async function findExecutables(interpreter: string | undefined, searchPath: string): Promise<string[]> {
  const interpreterDirectories = interpreter
    ? [path.dirname(interpreter), path.join(path.dirname(interpreter), "Scripts")]
    : [];
  // A relative entry would resolve against the working directory.
  const directories = [...interpreterDirectories, ...searchPath.split(path.delimiter)].filter(path.isAbsolute);
  const executables = await Promise.all(
    directories.map((directory) => which(path.join(directory, "shapelint"), { nothrow: true })),
  );
  return [...new Set(executables.filter((executable) => executable !== null))];
}

/** Return why `executable` cannot run the language server, or undefined if it can. */
export async function probeServer(executable: string): Promise<string | undefined> {
  const probe = promisify(execFile)(executable, ["server"], { timeout: PROBE_TIMEOUT_MILLISECONDS });
  probe.child.stdin?.end(); // the server exits at the end of its input
  try {
    await probe;
    return undefined;
  } catch (error) {
    return (error as Error).message.trim();
  }
}
