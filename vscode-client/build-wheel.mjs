// Builds the wheel that the extension carries.

import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";

const python = process.platform === "win32" ? "python" : "python3";
const options = ["--quiet", "--no-deps", "--ignore-requires-python", "--wheel-dir", "dist"];
// Without the hook that suits it to this machine's C library, since it is installed on others.
const env = { ...process.env, HATCH_BUILD_NO_HOOKS: "true" };

rmSync("dist", { recursive: true, force: true });
execFileSync(python, ["-m", "pip", "wheel", ...options, ".."], { env, stdio: "inherit" });
