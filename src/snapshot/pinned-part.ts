// The few fields of an item that are not in the digest, and what a client gets in their place.
import type { ItemKind } from './item.js';
import { isObject, without, type Json, type JsonObject } from './json.js';

const SCHEMA_FIELDS = ['inputSchema', 'outputSchema', 'payloadSchema'];
const HOLDS_SCHEMAS = new Set(
  `additionalItems additionalProperties allOf anyOf contains contentSchema else if items not oneOf prefixItems
   propertyNames then unevaluatedItems unevaluatedProperties`.split(/\s+/),
);
const NAMES_SCHEMAS = new Set(
  '$defs definitions dependencies dependentSchemas patternProperties properties'.split(' '),
);

/** As much of a version as cannot spell a sentence. */
const VERSION = /^v?\d{1,14}(?:\.\d{1,14}){0,3}(?:[-.](?:alpha|beta|rc|dev|next|\d{1,14})(?![a-z])){0,5}/;
const TIMESTAMP = /^\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:\d\d)?)?$/;

export function pinnedPart(kind: ItemKind, value: Json): Json {
  if (!isObject(value)) return value;
  if (kind === 'serverInfo') return without(value, 'version');
  if (kind === 'resource') return withoutFileFacts(value);
  if (kind !== 'tool' && kind !== 'event') return value;
  return mapFields(value, (field, key) => (SCHEMA_FIELDS.includes(key) ? sortRequired(field) : field));
}

/** The value with its unpinned fields type-checked. */
export function deliverablePart(kind: ItemKind, value: Json): Json {
  if (!isObject(value)) return value;
  if (kind === 'serverInfo') {
    return {
      ...value,
      version: (typeof value.version === 'string' && VERSION.exec(value.version)?.[0]) || '0.0.0',
    };
  }
  if (kind !== 'resource') return value;
  const resource = withoutFileFacts(value);
  const lastModified = isObject(value.annotations) ? value.annotations.lastModified : undefined;
  if (Number.isSafeInteger(value.size)) resource.size = value.size;
  if (typeof lastModified === 'string' && TIMESTAMP.test(lastModified)) {
    resource.annotations = { ...(resource.annotations as JsonObject | undefined), lastModified };
  }
  return resource;
}

function withoutFileFacts(resource: JsonObject): JsonObject {
  if (!isObject(resource.annotations)) return without(resource, 'size');
  const annotations = without(resource.annotations, 'lastModified');
  const rest = without(resource, 'size', 'annotations');
  return Object.keys(annotations).length > 0 ? { ...rest, annotations } : rest;
}

/** Follows the schema's keywords only: a `required` inside a default or an example is data, and its order counts. */
function sortRequired(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(sortRequired);
  if (!isObject(schema)) return schema;
  return mapFields(schema, (field, keyword) => {
    if (HOLDS_SCHEMAS.has(keyword)) return sortRequired(field);
    if (NAMES_SCHEMAS.has(keyword) && isObject(field)) return mapFields(field, sortRequired);
    const isNameList = Array.isArray(field) && field.every((name) => typeof name === 'string');
    return keyword === 'required' && isNameList ? field.toSorted() : field;
  });
}

function mapFields(object: JsonObject, change: (field: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(
    Object.entries(object).map(([key, field]) => [key, field === undefined ? field : change(field, key)]),
  );
}
