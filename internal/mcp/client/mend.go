package client

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"archimedes/internal/sys/jsonx"
	"archimedes/tool"
)

// The SDK refuses a whole answer over one member of another type, and rounds large numbers. So every transport has
// answers mended before the SDK reads them, and JSON that must stay exact passes through it as a string.

const (
	// exactSchema is the key in a tool's _meta of its schema as a string.
	exactSchema = "archimedes/inputSchema"
	// maxQuotedRunes of a part that cannot be used are shown in its place.
	maxQuotedRunes = 2000
)

type (
	object = map[string]jsonx.Value
	// A mender returns a value as the SDK takes it, or nil to leave it out.
	mender func(jsonx.Value) jsonx.Value
	// A shape has the menders of an object's members.
	shape map[string]mender
)

// mend returns an answer as the SDK takes it, and any other text as it is.
func mend(message []byte) []byte {
	if !bytes.Contains(message, []byte(`"result"`)) && !bytes.Contains(message, []byte(`"error"`)) {
		return message
	}
	members := objectOf(message)
	if members["id"] == nil {
		return message
	}
	return shape{"result": mendResult, "error": mendError}.amend(members)
}

// mendResult needs no method, since no two kinds of result use one name for different things.
func mendResult(result jsonx.Value) jsonx.Value {
	offer := func(value jsonx.Value) jsonx.Value {
		if string(value) == "false" {
			return nil
		}
		return shape{"listChanged": flag, "subscribe": flag}.only(value)
	}
	return shape{
		"capabilities": shape{"tools": offer, "prompts": offer, "resources": offer}.only,
		"serverInfo":   shape{"name": text, "version": text}.only,
		"instructions": text, "description": text, "nextCursor": text, "cacheScope": text, "ttlMs": integer,
		"_meta": decodable,

		"tools":             each(mendTool),
		"prompts":           each(mendPrompt),
		"resources":         each(mendResource),
		"resourceTemplates": each(mendResource),

		"content": each(mendBlock), "structuredContent": spelled, "isError": flag,
		"contents": each(mendContents), "messages": mendMessages,
	}.amend(objectOf(result))
}

func mendError(failure jsonx.Value) jsonx.Value {
	members := objectOf(failure)
	if members["message"] == nil {
		members["message"] = failure
	}
	if integer(members["code"]) == nil {
		members["code"] = jsonx.MustMarshal(jsonrpc.CodeInternalError)
	}
	return shape{"message": text}.amend(members)
}

// mendTool takes nothing but true for read-only, since that spares a tool questions.
func mendTool(value jsonx.Value) jsonx.Value {
	given := objectOf(value)
	mended := object{
		"name": name(given["name"]), "title": text(given["title"]), "description": text(given["description"]),
	}
	if string(objectOf(given["annotations"])["readOnlyHint"]) == "true" {
		mended["annotations"] = jsonx.Value(`{"readOnlyHint":true}`)
	}
	schema := tool.Unwrap(given["inputSchema"])
	if len(schema) == 0 || string(schema) == "[]" { // PHP's empty object
		schema = jsonx.Value(`{"type":"object"}`)
	}
	mended["_meta"] = jsonx.MustMarshal(object{exactSchema: spelled(schema)})
	if bytes.Contains(schema, []byte("x-mcp-header")) {
		mended["inputSchema"] = decodable(schema) // the SDK sends such arguments as headers too
	}
	return shape{}.amend(mended)
}

func mendPrompt(value jsonx.Value) jsonx.Value {
	argument := shape{"name": name, "description": text, "required": flag}
	return shape{"name": name, "title": text, "description": text, "arguments": each(argument.only)}.only(value)
}

func mendResource(value jsonx.Value) jsonx.Value {
	return shape{"uri": name, "uriTemplate": name, "name": text, "description": text, "mimeType": text}.only(value)
}

// mendMessages gives each block a message of its own.
func mendMessages(messages jsonx.Value) jsonx.Value {
	var mended []jsonx.Value
	for _, message := range itemsOf(messages) {
		given := objectOf(message)
		if given["content"] == nil {
			given["content"] = message
		}
		for _, block := range itemsOf(given["content"]) {
			block = mendBlock(block)
			if block != nil {
				mended = append(mended, shape{"role": text}.amend(object{"role": given["role"], "content": block}))
			}
		}
	}
	return jsonx.MustMarshal(mended)
}

// mendBlock turns what is no block of content into a text that says so.
func mendBlock(block jsonx.Value) jsonx.Value {
	given := objectOf(block)
	switch kind := strings.ToLower(stringOf(given["type"])); {
	case block.Kind() == 'n':
		return nil
	case block.Kind() != '{':
		return textBlock(stringOf(block))
	case kind == "text" && len(given) == 1, (kind == "text" || kind == "") && given["text"] != nil:
		return textBlock(stringOf(given["text"]))
	case kind == "image" || kind == "audio":
		data := binary(given["data"])
		if data == nil {
			return textBlock("[An " + kind + " part is dropped: its data is not base64]")
		}
		return shape{}.amend(object{"type": jsonx.MustMarshal(kind), "mimeType": text(given["mimeType"]), "data": data})
	case kind == "resource" && given["resource"] != nil:
		return shape{}.amend(object{"type": jsonx.MustMarshal(kind), "resource": mendContents(given["resource"])})
	case kind == "resource_link":
		link := objectOf(mendResource(block))
		link["type"] = jsonx.MustMarshal(kind)
		return jsonx.MustMarshal(link)
	}
	quoted := fmt.Sprintf("%.*s", maxQuotedRunes, stringOf(block))
	if quoted != stringOf(block) {
		quoted += "… (the rest is dropped)"
	}
	return textBlock("[A part that MCP does not define] " + quoted)
}

func textBlock(words string) jsonx.Value {
	return jsonx.MustMarshal(map[string]string{"type": "text", "text": words})
}

// mendContents mends what is at a URI.
func mendContents(contents jsonx.Value) jsonx.Value {
	given := objectOf(contents)
	mended := object{
		"uri": given["uri"], "mimeType": given["mimeType"], "text": given["text"], "blob": binary(given["blob"]),
	}
	switch {
	case contents.Kind() != '{':
		mended["text"] = contents
	case given["text"] == nil && given["blob"] != nil && mended["blob"] == nil:
		mended["text"] = jsonx.MustMarshal("[A resource is dropped: its data is not base64]")
	}
	return shape{"uri": text, "mimeType": text, "text": text}.amend(mended)
}

// amend mends the members that the shape knows, and keeps the others.
func (s shape) amend(members object) jsonx.Value {
	kept := object{}
	for key, value := range members {
		if mend := s[key]; mend != nil && value != nil {
			value = mend(value)
		}
		if value != nil {
			kept[key] = value
		}
	}
	return jsonx.MustMarshal(kept)
}

// only drops the members that the shape does not know, which nothing here would read.
func (s shape) only(value jsonx.Value) jsonx.Value {
	given, known := objectOf(value), object{}
	for key := range s {
		known[key] = given[key]
	}
	return s.amend(known)
}

func each(mend mender) mender {
	return func(list jsonx.Value) jsonx.Value {
		var mended []jsonx.Value
		for _, item := range itemsOf(list) {
			item = mend(item)
			if item != nil {
				mended = append(mended, item)
			}
		}
		return jsonx.MustMarshal(mended)
	}
}

// objectOf leaves out members that are null. What is no object has none.
func objectOf(value jsonx.Value) object {
	given, _ := jsonx.Members(value)
	members := object{}
	for _, member := range given {
		if member.Value.Kind() != 'n' {
			members[member.Name] = member.Value
		}
	}
	return members
}

// itemsOf takes a lone value for a list of one.
func itemsOf(list jsonx.Value) (items []jsonx.Value) {
	if jsonx.Unmarshal(list, &items) != nil && string(list) != "{}" {
		return []jsonx.Value{list}
	}
	return items
}

// stringOf returns the content of a string, and the spelling of anything else.
func stringOf(value jsonx.Value) (content string) {
	if len(value) > 0 && jsonx.Unmarshal(value, &content) != nil {
		return string(jsonx.MustMarshal(value))
	}
	return content
}

func text(value jsonx.Value) jsonx.Value {
	if value == nil || value.Kind() == '"' {
		return value
	}
	return spelled(value)
}

// spelled returns a string of the value's JSON.
func spelled(value jsonx.Value) jsonx.Value {
	return jsonx.MustMarshal(string(jsonx.MustMarshal(value)))
}

func name(value jsonx.Value) jsonx.Value {
	if value.Kind() != '"' && value.Kind() != '0' {
		return nil
	}
	return text(value)
}

func flag(value jsonx.Value) jsonx.Value {
	return jsonx.MustMarshal(!slices.Contains([]string{"", "false", "0", "no"}, strings.ToLower(stringOf(value))))
}

// decodable passes an object that fits Go's plain values.
func decodable(value jsonx.Value) jsonx.Value {
	if jsonx.Unmarshal(value, new(map[string]any)) != nil {
		return nil
	}
	return value
}

func integer(value jsonx.Value) jsonx.Value {
	if _, err := strconv.Atoi(string(value)); err != nil {
		return nil
	}
	return value
}

// binary also takes a data: URL, white space, the alphabet for URLs, and no padding.
func binary(value jsonx.Value) jsonx.Value {
	encoded := stringOf(value)
	if _, rest, isURL := strings.Cut(encoded, ";base64,"); isURL {
		encoded = rest
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "", " ",
		"").Replace(encoded))
	if err != nil || value.Kind() != '"' {
		return nil
	}
	return jsonx.MustMarshal(data)
}
