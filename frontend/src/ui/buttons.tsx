import { Download, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { Link, type LinkProps } from "react-router";

type Look = { look?: "primary" | "small" | "icon" | "icon bare" };
type ButtonProps = ComponentProps<"button"> & Look;

const classOf = (look?: string) => (look ? `button ${look}` : "button");

export function Button({ look, ...props }: ButtonProps) {
  return <button type="button" className={classOf(look)} {...props} />;
}

export function IconButton({
  icon: Icon,
  label,
  ...props
}: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <Button look="icon" aria-label={label} {...props}>
      <Icon aria-hidden />
    </Button>
  );
}

export function ButtonLink({ look, ...props }: LinkProps & Look) {
  return <Link className={classOf(look)} {...props} />;
}

export function DownloadLink({ look, children, ...props }: ComponentProps<"a"> & Look) {
  return (
    <a className={classOf(look)} download {...props}>
      <Download aria-hidden /> {children}
    </a>
  );
}
