import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** All that a folder holds, by relative name: type, mode, and text or link. Names and texts are read as Latin-1. */
export function treeOf(root, skipped = [".git"], prefix = "") {
  const at = (name) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, "latin1")]);
  const tree = {};
  for (const own of readdirSync(at(prefix), "latin1").sort()) {
    const name = prefix + own;
    if (skipped.includes(name)) continue;
    const stats = lstatSync(at(name));
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) tree[name] = `link ${readlinkSync(at(name), "latin1")}`;
    else if (stats.isDirectory()) Object.assign(tree, { [name]: `folder ${mode}` }, treeOf(root, skipped, `${name}/`));
    else
      tree[name] = `file ${mode} ${stats.isFile() && stats.size < 1e6 ? readFileSync(at(name), "latin1") : stats.size}`;
  }
  return tree;
}
