// Takes the place of src/system/file-search.ts. The model's commands hold all their files open.
export const searchFiles = () => ({ files: [], complete: true });
