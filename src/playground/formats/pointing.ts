import type { Field } from "./fields.ts";

/** What the tree and the bytes both show. */
export interface Pointing {
  readonly bytes: Uint8Array;
  readonly root: Field;
  readonly selected: Field | undefined;
  readonly hovered: Field | undefined;
  readonly onHover: (field: Field | undefined) => void;
  readonly isStale: boolean;
}
