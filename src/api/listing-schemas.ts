// Output for reading: its lines, each with the place in the source that it came from.

import Type, { type Static, type TBoolean, type TOptional } from "typebox";
import { LISTING_DEFAULTS } from "../compiler/listing/listing.ts";

type Name = keyof typeof LISTING_DEFAULTS;

const MEANINGS: Record<Name, string> = {
  directives: "Shows the assembler's directives, and the target and source name of IR.",
  unusedLabels: "Shows the labels, data and declarations that nothing shown refers to.",
  comments: "Shows the compiler's comments.",
  libraryCode: "Shows the functions that have no line in the request's files.",
  attributes: "Shows the attribute groups of IR.",
  metadata: "Shows the metadata of IR, other than debug information.",
  demangle: "Gives C++ and Rust symbols their readable names.",
  intel: "Writes x86-64 assembly in Intel's syntax.",
  compact: "Puts single spaces between the columns of assembly.",
};

export const ListingOptions = Type.Object(
  Object.fromEntries(
    Object.entries(MEANINGS).map(([name, meaning]) => [
      name,
      Type.Optional(
        Type.Boolean({ description: `${meaning} If absent, ${LISTING_DEFAULTS[name as Name]}.` }),
      ),
    ]),
  ) as Record<Name, TOptional<TBoolean>>,
  {
    additionalProperties: false,
    description:
      "Makes the artifact a listing of the output, as JSON: `{lines: [{text, source?: {file, line, column?}, defines?, uses?, address?, bytes?}]}`.",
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
          column: Type.Optional(Type.Integer({ description: "Counts code points, from 1." })),
        }),
      ),
      defines: Type.Optional(Type.String({ description: "The label of assembly on this line." })),
      address: Type.Optional(
        Type.Integer({ description: "In an object, from its section's start." }),
      ),
      bytes: Type.Optional(Type.String({ description: "The instruction there, in hexadecimal." })),
      uses: Type.Optional(
        Type.Array(
          Type.Object({ label: Type.String(), column: Type.Integer(), endColumn: Type.Integer() }),
          { description: "Where the text names labels that the listing defines." },
        ),
      ),
    }),
  ),
});

export type Listing = Static<typeof Listing>;
