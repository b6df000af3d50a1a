// The JSON that the server sends and takes. Its source is `src/frame/`, and `bsm::interface` for panels.

interface RowId {
  table: string;
  row: number;
  born?: number;
}
type RowCell = { type: "row"; value: { id: RowId; name: string } };
type Cell =
  { type: "empty" } | { type: "number" | "date" | "text"; value: string } | { type: "bool"; value: boolean } | RowCell;
type Cells = Record<string, Cell>;
interface Format {
  decimals?: number | null;
  sign?: boolean;
  percent?: boolean;
}

interface Address {
  panel: string;
  widget: number;
  rows: number[];
}
interface Panel {
  key: string;
  title: string;
  on: RowId;
  widgets: Widget[];
  fault: string | null;
}
interface WidgetBase {
  address: Address;
  text: string | null;
  has_tooltip: boolean;
}
type Label = { kind: "label"; value: Cell | null; format: Format; style: string };
type Bar = { kind: "bar"; value: Cell; format: Format; min: string; max: string };
type List = { kind: "list"; headings: string[]; items: (Widget | null)[][]; total: number };
type Widget = WidgetBase &
  (
    | { kind: "row" | "column"; children: Widget[] }
    | Label
    | Bar
    | List
    | ({ kind: "chart" } & Chart)
    | ({ kind: "map" } & TileMap)
    | { kind: "button"; enabled: boolean; chosen: boolean }
  );

interface Chart {
  dates: string[];
  steps: number[];
  lines: { text: string; format: Format; row: number | null; values: (string | null)[] }[];
}

interface Area {
  left: number;
  top: number;
  width: number;
  height: number;
}
interface MapChoice {
  layer?: number;
  formula?: string | null;
  window?: Area | null;
}
interface TileMap {
  table: string;
  layers: string[];
  whole: Area;
  window: Area;
  scale: number;
  columns: number;
  rows: (number | null)[];
  shades: (number | null)[];
  regions: (number | null)[];
  names: string[];
  legend:
    | { kind: "none" }
    | { kind: "range"; low: Cell; high: Cell; format: Format }
    | { kind: "kinds"; kinds: { shade: number; value: Cell; color: string | null }[] };
  fault: string | null;
}

type Line = { text: string; inner: Line[] } & (
  | { kind: "condition"; holds: boolean; values: Cell[] }
  | { kind: "step"; operation: string | null; before: string; after: string }
  | { kind: "change"; row: string; from: Cell; to: Cell }
  | { kind: "odds"; chance: string }
  | { kind: "words" }
  | { kind: "more"; count: number }
);
interface Tip {
  title: string | null;
  text: string | null;
  value: Cell | null;
  format: Format;
  breakdown: Line[];
  past: Chart | null;
  refusal: string | null;
  failing: Line[];
  effect: Line[];
}
type Subject =
  | { widget: { address: Address; map?: MapChoice } }
  | { value: { on: RowId; formula: string } }
  | { command: { name: string; arguments: Cells } };

interface Named {
  name: string;
  caption: string;
}
interface TableChoice {
  name?: string;
  sort?: string;
  descending?: boolean;
  search?: string;
  page?: number;
}
interface TablePage {
  tables: Named[];
  name: string;
  columns: Named[];
  rows: { link: RowCell; playable: boolean; cells: Cell[] }[];
  page: number;
  pages: number;
  total: number;
}

interface Sheet {
  id: RowId;
  name: string;
  kind: string;
  playable: boolean;
  values: (Named & { cell: Cell })[];
  collections: { caption: string; members: [Cell, Cell][]; total: number }[];
}

interface Input extends Named {
  value: Cell;
  choices: { cell: RowCell; allowed: boolean }[] | null;
}
interface CommandForm {
  name: string;
  title: string;
  inputs: Input[];
  enabled: boolean;
}

interface GameEvent {
  title: string;
  desc: string | null;
  due: string;
  options: { name: string; text: string; effect: Line[]; enabled: boolean }[];
}

interface Diagnostic {
  severity: string;
  message: string;
  mod: string;
  file: string;
  line: number;
  column: number;
}
interface Drawer {
  mods: { id: string; version: string; in_digest: boolean; changes: string[] }[];
  conflicts: { type: string; key: string; kind: string; mods: string[]; winner: string | null }[];
  errors: Diagnostic[];
  profile: { kind: string; name: string; place: string; microseconds: number; rows: number }[];
  digest: string;
  checksum: string | null;
}

interface Company {
  players: { id: number; name: string; presence: "playing" | "loading" | "catching_up" | "holding_up" }[];
  awaited: number;
  paused_by: number | null;
  invite: string | null;
  reports: string[];
}

interface TabId {
  kind: "panel" | "tables" | "commands";
  key?: string;
}
interface Frame {
  version: number;
  edition: number;
  paused: boolean;
  asked: boolean;
  speed: number;
  notices: { version: number; text: string }[];
  problem: string | null;
  errors: number;
  title: string;
  date: string;
  step: number;
  language: string;
  languages: string[];
  own: RowCell | null;
  company: Company | null;
  seats: Cell[];
  tabs: { id: TabId; title: string | null }[];
  tab: TabId;
  top: Panel[];
  main: { panel: Panel } | { table: TablePage } | { commands: CommandForm[] };
  sheet: Sheet | null;
  side: Panel[];
  events: GameEvent[];
  waiting: string[];
  tip: Tip | null;
  saves: { name: string; written: number }[] | null;
  drawer: Drawer | null;
}

/** What the page says is in sight. */
interface Look {
  viewer: { language: string; locals: Cells };
  tab: TabId | null;
  opened: RowId | null;
  fields: boolean;
  maps: Record<string, MapChoice>;
  table: TableChoice;
  forms: Record<string, Cells>;
  tip: Subject | null;
  saves: boolean;
  drawer: boolean;
}

type Action =
  | { pace: { paused?: boolean; speed?: number } }
  | { step: Record<string, never> }
  | { save: string }
  | { load: string }
  | { press: Address }
  | { command: { name: string; arguments: Cells } }
  | { answer: string }
  | { play: RowId | null };
