/** What the code reads of package.json. */
export interface Manifest {
  contributes: { commands: { command: string; title: string; icon?: string }[] };
}
