// Output for reading: its lines, each with the place in the source that it came from.

import Type, { type Static } from "typebox";

export const ListingOptions = Type.Object(
  {},
  {
    additionalProperties: false,
    description: "Makes the artifact a listing of the output, as JSON.",
  },
);

export const Listing = Type.Object({
  lines: Type.Array(
    Type.Object({
      text: Type.String(),
      source: Type.Optional(
        Type.Object({
          file: Type.String(),
          line: Type.Integer(),
          column: Type.Optional(Type.Integer()),
        }),
      ),
    }),
  ),
});

export type Listing = Static<typeof Listing>;
