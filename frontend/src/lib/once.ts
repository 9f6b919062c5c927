/** One press of a button makes one thing, however often the user's finger lands. */
import { useMutation, type UseMutationOptions } from "@tanstack/react-query";
import { useRef } from "react";

/** The later clicks of a double click would press whatever has taken the button's place by then. */
export function ignoreRepeatedClicks(): void {
  addEventListener("click", dropIfRepeated, { capture: true });
}

function dropIfRepeated(click: MouseEvent): void {
  if (click.detail <= 1) return removeEventListener("click", dropIfRepeated, { capture: true });
  click.preventDefault();
  click.stopPropagation();
}

/** For a request that makes something and then leaves the page. Only a failure allows another. */
export function useCreation<Made, Order>(options: UseMutationOptions<Made, Error, Order>) {
  // `isPending` follows a render late, and ends before the page does.
  const isUsed = useRef(false);
  const mutation = useMutation({
    ...options,
    onError: (...failure) => {
      isUsed.current = false;
      return options.onError?.(...failure);
    },
  });
  return {
    error: mutation.error,
    isPending: mutation.isPending || mutation.isSuccess,
    /** Forgets a failure. */
    reset() {
      if (!isUsed.current) mutation.reset();
    },
    mutate(order: Order) {
      if (isUsed.current) return;
      isUsed.current = true;
      ignoreRepeatedClicks();
      mutation.mutate(order);
    },
  };
}
