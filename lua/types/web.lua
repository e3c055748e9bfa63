---@meta

---Only with casper-web.
casper.web = {}

---@class casper.Page
---@field grant? string Alone: the host that must be allowed first, as `casper.allow` takes it.
---@field url string After the redirects.
---@field redirected boolean
---@field status integer
---@field reason string
---@field media string As its first bytes tell it.
---@field text? string Markdown for a page, with no escape sequence. Nil if it is not text.
---@field path string The file that holds `text`, or the bytes. The jail can read it.
---@field downloaded? boolean It is not the one that was `kept`.

---GET a URL by the jail's network rule. With `kept`, the caller's last download of it serves, if that is still there.
---@param url string
---@param options? { raw: boolean?, kept: boolean?, max_bytes: integer?, redirects: integer?, seconds: number? }
---@return casper.Page?
---@return string? why
function casper.web.get(url, options) end
