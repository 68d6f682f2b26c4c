import { type ComponentProps, lazy, type ReactNode, Suspense } from "react";
import { Loading } from "./parts.tsx";

// The chart library is most of the page's weight, and most visits draw no chart.
const LazyCurves = lazy(async () => ({ default: (await import("./charts.tsx")).Curves }));
const LazyDayCosts = lazy(async () => ({ default: (await import("./charts.tsx")).DayCosts }));

const placeholder = (
  <div className="chart">
    <Loading />
  </div>
);

export const Curves = (props: ComponentProps<typeof LazyCurves>): ReactNode => (
  <Suspense fallback={placeholder}>
    <LazyCurves {...props} />
  </Suspense>
);

export const DayCosts = (props: ComponentProps<typeof LazyDayCosts>): ReactNode => (
  <Suspense fallback={placeholder}>
    <LazyDayCosts {...props} />
  </Suspense>
);
