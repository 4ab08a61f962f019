#!/usr/bin/env node
// Follows a sign-in's redirects as a browser does, after trying the callback with a state that nobody gave it.
const cookies = new Map();
let url = new URL(process.argv[2]);
await fetch(`${url.searchParams.get('redirect_uri')}?code=wrong&state=wrong`);
while (url) {
  const { headers } = await fetch(url, {
    redirect: 'manual',
    headers: { cookie: [...cookies.values()].join('; ') },
  });
  for (const cookie of headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
  url = headers.has('location') && new URL(headers.get('location'), url);
}
