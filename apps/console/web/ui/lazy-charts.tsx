import { type ComponentType, lazy, type ReactNode, Suspense } from "react";
import type * as Charts from "./charts.tsx";
import { Loading } from "./parts.tsx";

/** The chart library is most of the page's weight, and most visits draw no chart. */
function onDemand<Props extends object>(
  pick: (charts: typeof Charts) => ComponentType<Props>,
): (props: Props) => ReactNode {
  const Chart = lazy(async () => ({ default: pick(await import("./charts.tsx")) }));
  return (props) => (
    <Suspense
      fallback={
        <div className="chart">
          <Loading />
        </div>
      }
    >
      <Chart {...props} />
    </Suspense>
  );
}

export const Curves = onDemand((charts) => charts.Curves);
export const DayCosts = onDemand((charts) => charts.DayCosts);
export const Thresholds = onDemand((charts) => charts.Thresholds);
