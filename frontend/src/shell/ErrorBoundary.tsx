import { Component, type ReactNode } from "react";
import { Button } from "../ui/buttons";
import { Page } from "../ui/layout";
import { Empty } from "../ui/states";

export class ErrorBoundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  state = { error: null as Error | null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page failed">
        <Empty
          title={this.state.error.message}
          action={<Button onClick={() => location.reload()}>Reload</Button>}
        >
          Jobs and results are not affected. If the server was upgraded, reloading fetches its dashboard.
        </Empty>
      </Page>
    );
  }
}
