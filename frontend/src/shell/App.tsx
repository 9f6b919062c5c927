import { Moon, Plus, Sun } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link, NavLink, Route, Routes, useLocation, useNavigationType } from "react-router";
import { useCatalogue, useSession } from "../api/queries";
import { useTables } from "../api/tables";
import { BoardsPage } from "../boards/BoardsPage";
import { CalibrationPage } from "../boards/CalibrationPage";
import { ChoosePage } from "../choose/ChoosePage";
import { ComparePage } from "../compare/ComparePage";
import { JobPage } from "../jobs/JobPage";
import { JobsPage } from "../jobs/JobsPage";
import { setTheme, useTheme } from "../lib/theme";
import { CataloguePage } from "../pages/CataloguePage";
import { HomePage } from "../pages/HomePage";
import { VariantPage } from "../pages/VariantPage";
import { WorkersPage } from "../pages/WorkersPage";
import { PapersPage } from "../papers/PapersPage";
import { ResultsPage } from "../results/ResultsPage";
import { RunPage } from "../run/RunPage";
import { SubmitPage } from "../submit/SubmitPage";
import { FindingsPage } from "../tracking/FindingsPage";
import { ProjectPage } from "../tracking/ProjectPage";
import { ProjectsPage } from "../tracking/ProjectsPage";
import { TwoCommitsPage } from "../tracking/TwoCommitsPage";
import { ButtonLink, IconButton } from "../ui/buttons";
import { Loaded, Loading, Missing } from "../ui/states";
import { Account } from "./Account";
import { ConnectionBanner } from "./ConnectionBanner";
import { ErrorBoundary } from "./ErrorBoundary";
import { SignIn } from "./SignIn";

const SECTIONS = [
  "Compare",
  "Choose",
  "Jobs",
  "Results",
  "Projects",
  "Findings",
  "Papers",
  "Catalogue",
  "Boards",
  "Workers",
];

function Pages() {
  // Colours come from the catalogue, and would flicker if pages were drawn before it.
  const [catalogue, tables] = [useCatalogue(), useTables()];
  if (!tables.data || !catalogue.isFetched) return <Loaded query={tables}>{() => <Loading />}</Loaded>;
  return (
    <Routes>
      <Route path="/" element={<HomePage />} />
      <Route path="/submit" element={<SubmitPage />} />
      <Route path="/jobs" element={<JobsPage />} />
      <Route path="/jobs/:id" element={<JobPage />} />
      <Route path="/runs/:id" element={<RunPage />} />
      <Route path="/compare" element={<ComparePage />} />
      <Route path="/choose" element={<ChoosePage />} />
      <Route path="/results" element={<ResultsPage />} />
      <Route path="/projects" element={<ProjectsPage />} />
      <Route path="/projects/:project" element={<ProjectPage />} />
      <Route path="/projects/:project/compare" element={<TwoCommitsPage />} />
      <Route path="/findings" element={<FindingsPage />} />
      <Route path="/papers" element={<PapersPage />} />
      <Route path="/catalogue" element={<CataloguePage />} />
      <Route path="/catalogue/:family/:variant" element={<VariantPage />} />
      <Route path="/boards" element={<BoardsPage />} />
      <Route path="/boards/calibrations/:id" element={<CalibrationPage />} />
      <Route path="/workers" element={<WorkersPage />} />
      <Route path="*" element={<Missing what="such page" back={{ label: "Overview", to: "/" }} />} />
    </Routes>
  );
}

function ThemeButton() {
  const other = useTheme() === "dark" ? "light" : "dark";
  const label = `Use the ${other} theme`;
  const icon = other === "dark" ? Moon : Sun;
  return (
    <IconButton look="icon bare" icon={icon} label={label} title={label} onClick={() => setTheme(other)} />
  );
}

/** A new page starts at its top, for the eye and for the keyboard. */
function useFreshStart(pathname: string) {
  const main = useRef<HTMLElement>(null);
  const shown = useRef(pathname);
  const isBack = useNavigationType() === "POP";
  useEffect(() => {
    if (shown.current === pathname) return;
    shown.current = pathname;
    main.current?.focus({ preventScroll: true });
    if (!isBack) scrollTo(0, 0);
  }, [pathname, isBack]);
  return main;
}

export function App() {
  const session = useSession();
  const { pathname } = useLocation();
  const main = useFreshStart(pathname);
  return (
    <>
      <header className="masthead">
        <a className="skip button" href="#main">
          Skip to the content
        </a>
        <Link className="brand" to="/">
          <img src="/icon.svg" alt="" width={24} height={24} />
          maskbench
        </Link>
        {session.data && (
          <nav aria-label="Main">
            {SECTIONS.map((name) => (
              <NavLink key={name} to={`/${name.toLowerCase()}`}>
                {name}
              </NavLink>
            ))}
          </nav>
        )}
        <div className="actions">
          <ThemeButton />
          {session.data?.name && <Account name={session.data.name} scopes={session.data.scopes} />}
          {session.data && (
            <ButtonLink look="primary" to="/submit">
              <Plus aria-hidden /> New job
            </ButtonLink>
          )}
        </div>
      </header>
      <ConnectionBanner />
      <main id="main" ref={main} tabIndex={-1}>
        <ErrorBoundary key={pathname}>
          <Loaded query={session}>{(caller) => (caller ? <Pages /> : <SignIn />)}</Loaded>
        </ErrorBoundary>
      </main>
    </>
  );
}
