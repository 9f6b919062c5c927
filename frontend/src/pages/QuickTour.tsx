import { Play } from "lucide-react";
import { useReadyConfigs, useSubmit } from "../api/queries";
import { Button } from "../ui/buttons";
import { Permitted } from "../ui/Permitted";
import { Failure } from "../ui/states";

export const useQuickTour = () => useReadyConfigs().data?.find(({ id }) => id === "quick-tour")?.config;

export function QuickTour() {
  const config = useQuickTour();
  const { error } = useReadyConfigs();
  const submit = useSubmit();
  return (
    <>
      <Permitted scope="submit">
        <Button
          look="primary"
          disabled={!config || submit.isPending}
          onClick={() => config && submit.mutate({ config: () => config })}
        >
          <Play aria-hidden /> Run the quick tour
        </Button>
      </Permitted>
      <Failure error={error} title="The ready configs could not be loaded" />
      <Failure error={submit.error} title="The job was not submitted" />
    </>
  );
}
