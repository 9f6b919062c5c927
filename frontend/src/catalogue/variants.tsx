import type { ReactNode } from "react";
import { Link } from "react-router";
import { useCatalogue } from "../api/queries";
import type { Variant } from "../api/types";
import { own } from "../lib/collections";
import { NO_CLAIM } from "../lib/labels";
import { Tag } from "../ui/Tags";
import { tagsOf } from "./search";

interface LinkProps {
  family: string;
  variant: string;
  children: ReactNode;
}

/** Only the catalogue's variants have a page: not the user's own, nor one that a result has outlived. */
export function VariantLink({ family, variant, children }: LinkProps) {
  const variants = own(useCatalogue().data?.families ?? {}, family)?.variants ?? {};
  if (!own(variants, variant)) return <code>{children}</code>;
  return (
    <Link className="name" to={`/catalogue/${family}/${variant}`}>
      {children}
    </Link>
  );
}

/** A manifest's text, which has names of code between backticks. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Claims({ variant }: { variant: Variant }) {
  return (
    <span className="tags">
      {tagsOf(variant).map((tag) => (
        <Tag
          key={tag}
          tone={tag === NO_CLAIM ? "warn" : "plain"}
          title={tag === "rtl" ? "It has a hardware form too" : undefined}
        >
          {tag}
        </Tag>
      ))}
    </span>
  );
}
