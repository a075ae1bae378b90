// A scrolling list that draws only the rows in sight, however many there are.

import type { ComponentChildren, HTMLAttributes, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The style sheet has the same. */
const ROW = 22;
/** Browsers cannot lay out an element that is much taller. A longer list scrolls faster instead. */
const TALLEST = 15_000_000;

interface Props {
  readonly count: number;
  /** Rows need keys, or an element that is being clicked could come to stand for another row. */
  readonly draw: (first: number, end: number) => ComponentChildren;
  /** Each new one is brought into sight. */
  readonly target: { readonly row: number } | undefined;
  readonly onWidth?: (width: number) => void;
  /** Is given the number of rows that a key moves by. Says whether it used the key. */
  readonly onKey: (key: string, rows: number | undefined) => boolean;
  readonly attributes: HTMLAttributes<HTMLDivElement>;
}

export function Rows({ count, draw, target, onWidth, onKey, attributes }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [height, setHeight] = useState(0);
  const total = Math.min(count * ROW, TALLEST);
  const speed = total < TALLEST ? 1 : (count * ROW - height) / (total - height);
  const top = Math.max(0, Math.min(scrollTop * speed, count * ROW - height));

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const observer = new ResizeObserver(() => {
      if (element.clientWidth === 0) return;
      setHeight(element.clientHeight);
      onWidth?.(element.clientWidth);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    if (!target || !scroller.current || height === 0) return;
    const y = target.row * ROW;
    if (y >= top && y + ROW <= top + height) return;
    const isFar = y < top - ROW || y > top + height + ROW;
    const wanted = isFar ? y - height / 3 : y < top ? y : y + ROW - height;
    scroller.current.scrollTop = wanted / speed;
    setScrollTop(scroller.current.scrollTop);
  }, [target, height]);

  const page = Math.max(1, Math.floor(height / ROW) - 1);
  const moves: Readonly<Record<string, number>> = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -page,
    PageDown: page,
    Home: -Infinity,
    End: Infinity,
  };
  const first = Math.floor(top / ROW);
  return (
    <div
      {...attributes}
      ref={scroller}
      tabIndex={0}
      onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}
      onKeyDown={(event) =>
        !event.altKey && onKey(event.key, moves[event.key]) && event.preventDefault()
      }
    >
      <div class="extent" style={{ height: `${total}px` }}>
        <div class="sight" style={{ height: `${Math.min(height, total)}px` }}>
          <div style={{ translate: `0 ${first * ROW - top}px` }}>
            {draw(first, Math.min(count, Math.ceil((top + height) / ROW)))}
          </div>
        </div>
      </div>
    </div>
  );
}
