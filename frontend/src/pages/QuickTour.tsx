import { Play } from "lucide-react";
import { useMaySubmit, useReadyConfigs, useSubmit } from "../api/queries";
import { Failure } from "../ui/states";

/** Submits a ready config in one click. */
export function RunReadyConfig({ id, label, primary }: { id: string; label: string; primary?: boolean }) {
  const config = useReadyConfigs().data?.find((ready) => ready.id === id)?.config;
  const submit = useSubmit();
  if (!useMaySubmit()) return null;
  return (
    <>
      <button
        type="button"
        className={primary ? "button primary" : "button"}
        disabled={!config || submit.isPending}
        onClick={() => config && submit.mutate({ config: () => config })}
      >
        <Play aria-hidden /> {label}
      </button>
      <Failure error={submit.error} title="The job was not submitted" />
    </>
  );
}

export const QuickTour = () => <RunReadyConfig id="quick-tour" label="Run the quick tour" primary />;
