import {
  Building2,
  ChartColumn,
  ClipboardList,
  Flag,
  Inbox,
  Layers,
  LogOut,
  Moon,
  PiggyBank,
  Search,
  SlidersHorizontal,
  Sun,
  Target,
} from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { hasStatus, useRead } from "./api.ts";
import { CalibrationPage } from "./calibration/calibration-page.tsx";
import { CasePage } from "./case/case-page.tsx";
import { CasesPage } from "./case/cases-page.tsx";
import { ReviewPage } from "./case/review-page.tsx";
import { DeskContext, useDesk } from "./context.ts";
import { ControlsPage } from "./controls/controls-page.tsx";
import { DangerBanner, useWatch } from "./danger-watch.tsx";
import { formatsFor } from "./formats.ts";
import { InboxPage } from "./inbox/inbox-page.tsx";
import { ListsPage } from "./lists/lists-page.tsx";
import { OverviewPage } from "./overview/overview-page.tsx";
import { useLanguage, useTheme } from "./preferences.ts";
import { SavingsPage } from "./savings/savings-page.tsx";
import { TenantsPage } from "./tenants/tenants-page.tsx";
import { forgetDrafts } from "./ui/drafts.ts";
import { en } from "./words/en.ts";
import { ro } from "./words/ro.ts";

/** The navigation, in order. A page's name is its key in the words' `pages`. */
const PAGES = [
  { name: "inbox", path: "/", Icon: Inbox, Page: InboxPage },
  { name: "review", path: "/review", Icon: Flag, Page: ReviewPage },
  { name: "cases", path: "/cases", Icon: Search, Page: CasesPage },
  { name: "lists", path: "/lists", Icon: ClipboardList, Page: ListsPage },
  { name: "overview", path: "/overview", Icon: ChartColumn, Page: OverviewPage },
  { name: "savings", path: "/savings", Icon: PiggyBank, Page: SavingsPage },
  { name: "calibration", path: "/calibration", Icon: Target, Page: CalibrationPage },
  { name: "tenants", path: "/tenants", Icon: Building2, Page: TenantsPage },
  { name: "controls", path: "/controls", Icon: SlidersHorizontal, Page: ControlsPage },
] as const;

const NOTICE_MS = 6000;

export function App(): ReactNode {
  const [language, flipLanguage] = useLanguage();
  const [theme, flipTheme] = useTheme();
  const [notice, setNotice] = useState<{ message: string }>();
  const { data: session, error } = useRead("session", {}, { refetchInterval: 15_000 });
  const t = { en, ro }[language];

  const desk = useMemo(
    () =>
      session && {
        session,
        may: { approve: session.role !== "viewer", administer: session.role === "admin" && !session.tenants },
        t,
        f: formatsFor(
          language,
          session.timeZone,
          Object.assign({}, ...session.flows.map(({ romanian }) => romanian)),
        ),
        announce: (message: string) => setNotice({ message }),
      },
    [session, language, t],
  );
  useEffect(() => {
    const timer = notice && setTimeout(() => setNotice(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);

  if (!desk) return <p className="state">{error ? `${t.failed} ${error.message}` : t.loading}</p>;
  return (
    <DeskContext value={desk}>
      <header>
        {desk.session.simulated && <p className="banner">{t.simulated}</p>}
        {hasStatus(error, 401) && (
          <p className="banner bad" role="alert">
            {t.signedOut} {/* In another tab, so that an edited draft in this one is not lost. */}
            <a href="/login" target="_blank" rel="noopener">
              {t.signIn}
            </a>
          </p>
        )}
        <div className="top">
          <Link href="/" className="brand">
            worth<span>it</span>
          </Link>
          <Navigation />
          <span className="who">
            {desk.session.name} · {t.roles[desk.session.role]}
          </span>
          {!desk.session.tenants && (
            <a className="icon" href="/queues" title={t.queues} aria-label={t.queues}>
              <Layers />
            </a>
          )}
          <button type="button" className="icon" onClick={flipLanguage} title={t.otherLanguage.name}>
            {t.otherLanguage.code}
          </button>
          <button type="button" className="icon" onClick={flipTheme} title={t.theme} aria-label={t.theme}>
            {theme === "dark" ? <Sun /> : <Moon />}
          </button>
          <button type="button" className="icon" onClick={signOut} title={t.signOut} aria-label={t.signOut}>
            <LogOut />
          </button>
        </div>
      </header>
      <Switch>
        {PAGES.map(({ path, Page }) => (
          <Route key={path} path={path} component={Page} />
        ))}
        <Route path="/case" component={CasePage} />
        <Redirect to="/" replace />
      </Switch>
      <div role="status" className="toast">
        {notice?.message}
      </div>
    </DeskContext>
  );
}

async function signOut(): Promise<void> {
  await fetch("/login", { method: "DELETE" });
  forgetDrafts();
  location.assign("/login");
}

function Navigation(): ReactNode {
  const { t, session } = useDesk();
  const pages = PAGES.filter(({ name }) =>
    name === "tenants"
      ? session.hasTenants
      : !(session.tenants && (name === "calibration" || name === "savings")),
  );
  const [here] = useLocation();
  const { waiting, dangers } = useWatch();
  const alarm = dangers.length > 0 ? `⚠ ${t.danger.toUpperCase()} · ` : "";
  const current = PAGES.find(({ path }) => path === (here === "/case" ? "/cases" : here))?.name ?? "inbox";
  useEffect(() => {
    document.title = `${alarm}${waiting ? `(${waiting}) ` : ""}${t.pages[current]} · worthit`;
  }, [alarm, waiting, current, t]);

  return (
    <>
      <DangerBanner dangers={dangers} />
      <nav>
        {pages.map(({ name, path, Icon }) => (
          <Link key={name} href={path} aria-current={name === current ? "page" : undefined}>
            <Icon />
            {t.pages[name]}
            {name === "inbox" && Boolean(waiting) && <span className="count">{waiting}</span>}
          </Link>
        ))}
      </nav>
    </>
  );
}
