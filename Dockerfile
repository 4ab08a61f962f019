FROM node:24-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN ln -s /app/dist/toolvouch.js /usr/local/bin/toolvouch && install -d -o node -g node -m 700 /data
USER node
ENV NODE_ENV=production NODE_OPTIONS=--max-old-space-size=256 TOOLVOUCH_HOST=0.0.0.0 TOOLVOUCH_PORT=7465
EXPOSE 7465
# With TOOLVOUCH_TLS_CERT set, replace this with a check that speaks HTTPS.
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.TOOLVOUCH_PORT}/readyz`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["toolvouch"]
CMD ["serve"]
