// Trials inside trials take exponential time, so one decode has a budget of failed ones.

import * as c from "../ir/compose.ts";
import { arithmetic, compare, exactly, offset } from "../ir/integers.ts";
import { io, runtime } from "../ir/stream.ts";
import type { Body } from "./body.ts";

const RETRIES_PER_BYTE = 256n;
/** So that a very short input has a budget too. */
const SPARE_BYTES = 16n;

/** Also called before `input = bytes`, under which the budget must not shrink. */
export function noteInputSize(body: Body): void {
  const size = c.lengthOf(body.keep(c.call(runtime.wholeInput), "whole"));
  body.add(c.when(compare(">", size, io.largest), [c.store(io.largest, size)]));
}

/** No recovery undoes the count, so once it is spent every trial around this one fails too. */
export function spendRetry(body: Body): void {
  noteInputSize(body);
  const paidFor = arithmetic("/", io.retries, exactly(RETRIES_PER_BYTE));
  const budget = arithmetic("+", io.largest, exactly(SPARE_BYTES));
  body.check(compare("<", paidFor, budget), "too many trials fail");
  body.add(c.store(io.retries, offset(io.retries, "+", c.integer(1))));
}
