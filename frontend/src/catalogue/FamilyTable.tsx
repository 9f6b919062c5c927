import { Link } from "react-router";
import type { Catalogue, Family, Variant } from "../api/types";
import { VariantName } from "../figures/Key";
import { own } from "../lib/collections";
import { ranges } from "../lib/format";
import { submitLink } from "../submit/draft";
import { Table } from "../ui/Table";
import { Claims, Prose, VariantLink } from "./variants";
import "./catalogue.css";

const HEADERS = ["Variant", "When to choose it", "Claims", "Shares", "Source"];

interface Props {
  catalogue: Catalogue;
  family: Family;
  variants: Variant[];
}

export function FamilyTable({ catalogue, family, variants }: Props) {
  return (
    <article className="family">
      <header>
        <h3 className="name">{family.name}</h3>
        <p>{family.title}</p>
        <Link to={submitLink({ bench: [{ family: family.name }] })}>Run {family.name}</Link>
      </header>
      <p className="hint">
        <Prose text={family.description} />
      </p>
      <Table label={`Variants of ${family.name}`} texts={HEADERS}>
        <tbody>
          {variants.map((variant) => (
            <tr key={variant.name}>
              <th scope="row">
                <VariantLink family={family.name} variant={variant.name}>
                  <VariantName name={variant.name} />
                </VariantLink>
                <p className="hint">{variant.title}</p>
              </th>
              <td>
                <Prose text={variant.choose_when} />
              </td>
              <td>
                <Claims variant={variant} />
              </td>
              <td className="shares">{ranges(variant.shares)}</td>
              <td>
                {variant.citations.map((key) => (
                  <span key={key} className="source" title={own(catalogue.bibliography, key)?.authors}>
                    {key}{" "}
                  </span>
                ))}
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </article>
  );
}
