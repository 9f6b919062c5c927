import { isCircuit, targetNamed } from "../api/tables";
import type { Run } from "../api/types";
import { VariantLink } from "../catalogue/variants";
import { count, dateTime, pairs, plural } from "../lib/format";
import { claimed, NO_CLAIM, OWN_FAMILIES } from "../lib/labels";
import { Facts, Section } from "../ui/layout";

const MOST_FILES_SHOWN = 12;

const code = (text: string | null | undefined) => text && <code>{text}</code>;
const join = (...parts: (string | false | 0 | null | undefined)[]) => parts.filter(Boolean).join(", ");

/** Only the worker knows the compiler. Results of the first cycle model had the label whatever their build. */
function hardeningOf({ spec, result }: Run): string {
  if (!(result ?? spec).hardened) return "not hardened";
  return result?.model_version === "1" ? "called hardened by an earlier, weaker test" : "hardened";
}

export function Inputs({ run }: { run: Run }) {
  const { spec, result } = run;
  const isOwn = OWN_FAMILIES.includes(spec.family) || Boolean(spec.scheme_code);
  const isHardware = isCircuit(spec);
  const bindings = Object.entries(spec.bindings).map(([key, variant]) => (
    <VariantLink key={key} family={key.split(".").at(-1) ?? key} variant={variant}>
      {key}={variant}
    </VariantLink>
  ));
  // The archives in which a checkout travels have no names of the user's.
  const named = Object.entries(spec.files).filter(([name]) => !name.startsWith("/"));
  const files = named.map(([name, sha256]) => (
    <p key={name} title={`SHA-256 ${sha256}`}>
      <code>{name}</code> <code className="muted">{sha256.slice(0, 12)}</code>
    </p>
  ));
  const called = spec.own_code ?? spec.prebuilt;
  const secrets = called?.secrets.map(({ symbol, masking, words, modulus, bits, interleaved, ...layout }) => {
    const placing = Object.entries(layout).map(
      ([key, value]) => value && `${key.replace("_", " ")} ${value}`,
    );
    const size = plural(words, "word") + (bits === 32 ? "" : ` of ${bits} bits`);
    return `${symbol} (${join(masking, size, modulus && `modulo ${modulus}`, interleaved && "interleaved", ...placing)})`;
  });
  return (
    <div className="columns">
      <Section title="Case">
        <Facts
          facts={[
            ["Family", code((result ?? spec).family)],
            [
              "Variant",
              isOwn ? (
                code(spec.variant)
              ) : (
                <VariantLink family={spec.family} variant={spec.variant}>
                  {spec.variant}
                </VariantLink>
              ),
            ],
            ["Origin", code(spec.origin)],
            ["Shares", (!spec.prebuilt || spec.shares > 1) && `${spec.shares} (order ${spec.order})`],
            ["Entry", spec.prebuilt && (code(spec.prebuilt.call) ?? "Booted from the vector table")],
            ["Arguments", code(spec.prebuilt?.arguments.join(", "))],
            ["Build command", code(spec.build?.command)],
            ["Parameters", code(pairs(spec.params).join(" "))],
            ["Bindings", bindings.length > 0 && <span className="tags loose">{bindings}</span>],
            [
              "Claim",
              !isOwn &&
                (spec.claim
                  ? join(result?.proof_badge?.label ?? claimed(spec.claim), !isHardware && hardeningOf(run))
                  : `${NO_CLAIM}: ${spec.claim_note}`),
            ],
            ["Defines", code(pairs((spec.own_code ?? spec.scheme_code)?.defines ?? {}).join(" "))],
            ["Your variants", code(spec.variant_folders.join(", "))],
            ["Firmware tree", code(spec.firmware)],
            ["Include folders", code(spec.own_code?.includes.join(" "))],
            ["Secrets", secrets?.join("; ")],
            ["Set-up", code(called?.setup)],
            ["Masks", code(called?.masks.join(", "))],
            [
              "Files",
              files.length > MOST_FILES_SHOWN ? (
                <details>
                  <summary>{plural(files.length, "file")}</summary>
                  {files}
                </details>
              ) : (
                files.length > 0 && files
              ),
            ],
            ["Workload version", spec.workload],
            ["Seed", (!isHardware || spec.leakage) && spec.seed],
            ["Cycle limit", spec.max_cycles && count(spec.max_cycles)],
            [isHardware ? "Circuit hash" : "Image hash", code(result?.image_hash)],
          ]}
        />
      </Section>
      <Section title="Environment">
        <Facts
          facts={[
            [
              "Target",
              join(
                spec.target,
                result?.model_version &&
                  `${targetNamed(spec.target)?.model ?? "model"} ${result.model_version}`,
              ),
            ],
            [
              "Profile",
              !isHardware && (
                <>
                  {code(spec.profile)} <code className="muted">{result?.profile_hash?.slice(0, 12)}</code>
                </>
              ),
            ],
            [
              "Clock",
              result?.clock_hz &&
                `${result.clock_hz / 1e6} MHz, ${result.flash_wait_states} flash wait states`,
            ],
            [
              "Memory",
              join(
                result?.data_bank && `data in ${result.data_bank}`,
                result?.stack_bank && `stack in ${result.stack_bank}`,
              ),
            ],
            ["Randomness", isHardware && spec.rng !== "zero" ? "Fresh in every clock" : code(spec.rng)],
            ["Toolchain", [result?.toolchain ?? spec.toolchain, result?.toolchain_version].join(" ").trim()],
            ["Flags", code(spec.flags.join(" "))],
            ["Code and firmware", code(result?.fingerprint)],
            ["Worker", join(run.worker, run.attempts > 1 && `attempt ${run.attempts}`)],
            ["Finished", result && dateTime(result.finished_at)],
          ]}
        />
      </Section>
    </div>
  );
}
