// Takes the place of src/system/repository.ts. Each of the model's workspaces is a repository of its own.
export const repositoryOf = (workspace: string): string => workspace;
