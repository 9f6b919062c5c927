import { DataTable } from "./DataTable";
import "./records.css";

/** A table whose rows are read one by one. On a phone each becomes a list, so no state or action is off the edge. */
export const Records: typeof DataTable = (props) => (
  <div className="records">
    <DataTable {...props} />
  </div>
);
