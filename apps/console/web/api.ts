import {
  QueryClient,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import type { CalibrationStatus, Sample } from "../src/shapes/calibration.ts";
import type { Case, CasePage, Inbox, TagProgress, Watch } from "../src/shapes/cases.ts";
import type { Actions, Deliveries } from "../src/shapes/controls.ts";
import type { Overview, Session } from "../src/shapes/overview.ts";
import type { Savings } from "../src/shapes/savings.ts";
import type { OfficeList, Summary } from "../src/shapes/tables.ts";
import type { Bill, Tenant } from "../src/shapes/tenants.ts";

/** What each GET route answers. */
interface Reads {
  session: Session;
  inbox: Inbox;
  watch: Watch;
  summary: Summary;
  tables: OfficeList[];
  cases: CasePage;
  case: Case;
  progress: TagProgress[];
  overview: Overview;
  actions: Actions;
  tenants: Tenant[];
  bill: Bill;
  savings: Savings;
  deliveries: Deliveries;
  labels: Sample;
  calibration: CalibrationStatus;
}

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 1 && !(error instanceof ApiError),
    },
    // A decision made offline must fail now, not be sent by itself later.
    mutations: { networkMode: "always" },
  },
});

type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

async function call(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(`/api/${path}`, {
    signal: AbortSignal.timeout(init ? 300_000 : 30_000),
    ...init,
  });
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({}));
  throw new ApiError(response.status, failure.message ?? `HTTP ${response.status}`);
}

export const read = <Path extends keyof Reads>(path: Path, query: Query = {}): Promise<Reads[Path]> =>
  call(withQuery(path, query)).then((response) => response.json());

export function post(path: string, body: object): Promise<Response> {
  if (body instanceof FormData) return call(path, { method: "POST", body });
  return call(path, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "content-type": "application/json" },
  });
}

export function useRead<Path extends keyof Reads>(
  path: Path,
  query: Query = {},
  options: Omit<UseQueryOptions<Reads[Path]>, "queryKey"> = {},
): UseQueryResult<Reads[Path]> {
  return useQuery({ queryKey: [path, query], queryFn: () => read(path, query), ...options });
}

/** A write, after which everything on the page is read again, whether it went well or not. */
export function useWrite<Body extends object, Answer = unknown>(
  path: string,
  onSuccess?: (answer: Answer, body: Body) => void,
): UseMutationResult<Answer, Error, Body> {
  return useMutation({
    mutationFn: async (body: Body): Promise<Answer> => (await post(path, body)).json(),
    onSuccess,
    onSettled: () => queryClient.invalidateQueries(),
  });
}
