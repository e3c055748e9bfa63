// Pi checks arguments before casper sees them, and would refuse spellings that casper takes, such as `file_path`.
// So casper is asked to put odd ones right first. Pi's permission extensions then see the names on the card, too.

export function spelt(parameters, args, programs) {
  return fits(parameters, args) ? args : programs.rowsNow(["pi-extension", "spell"], { parameters, args })[0];
}

/** Whether `value` has just the declared names, types and ranges. Filler, such as a `limit` of 0, is out of range. */
function fits(schema, value) {
  if (!schema || value === null || (Array.isArray(schema.enum) && !schema.enum.includes(value))) return false;
  if (value < schema.minimum || value > schema.maximum) return false;
  if (value.length < (schema.minItems ?? schema.minLength)) return false;
  switch (schema.type) {
    case undefined:
      return true;
    case "object":
      return (
        value?.constructor === Object &&
        (schema.required ?? []).every((name) => name in value) &&
        Object.entries(value).every(([name, field]) => fits(schema.properties?.[name], field))
      );
    case "array":
      return Array.isArray(value) && value.every((item) => fits(schema.items ?? {}, item));
    case "integer":
      return Number.isInteger(value);
    default:
      return typeof value === schema.type;
  }
}
