// Takes the place of src/system/working-directory.ts, which would look a model's pid up on the real machine.
export function workingDirectoryOf(): undefined {}
