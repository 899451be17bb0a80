/** The words for each kind of cause, so that the compiler finds a kind that has none. They follow "stopped NAME: ". */
export type Reasons<Cause extends { kind: string }> = {
  [Kind in Cause['kind']]: string | ((cause: Cause & { kind: Kind }) => string);
};
