// `casper run` carries only text, so the picture that `cat` has described is read here. Pi scales it for the model.

import { readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { detectSupportedImageMimeTypeFromFile } from "@earendil-works/pi-coding-agent";

const MAX_MIB = 20;

/** Content to add to the result: none unless `path` is an image. */
export async function imageOf(path, cwd) {
  try {
    const file = resolve(cwd, path.replace(/^~(?=\/)/, homedir));
    const found = await stat(file);
    const mimeType = found.isFile() && found.size > 0 && (await detectSupportedImageMimeTypeFromFile(file));
    if (!mimeType) return [];
    if (found.size > MAX_MIB << 20) return [{ type: "text", text: `(not shown: larger than ${MAX_MIB} MiB)` }];
    return [{ type: "image", mimeType, data: await readFile(file, "base64") }];
  } catch {
    return []; // what `cat` said stands on its own
  }
}
