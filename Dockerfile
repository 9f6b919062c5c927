FROM node:22-bookworm-slim AS node

# The wheel's build hook needs Node for the dashboard.
FROM python:3.11-slim-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
COPY . /source
RUN python -m venv /opt/maskbench \
    && /opt/maskbench/bin/pip install --no-cache-dir --constraint /source/requirements.lock '/source[rtl]'

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap gcc-arm-none-eabi git \
        libnewlib-arm-none-eabi make openssh-client yosys \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data maskbench \
    && chmod 700 /data
COPY --from=build /opt/maskbench /opt/maskbench
ENV PATH=/opt/maskbench/bin:$PATH MASKBENCH_HOME=/data
USER maskbench
WORKDIR /data
EXPOSE 8000
CMD ["maskbench", "serve", "--host", "0.0.0.0"]
