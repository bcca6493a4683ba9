# SmolLM3's chat template leaves earlier tool calls out of the prompt. This puts them in, in the format that it asks for.
/{% generation %}/d
/{% endgeneration %}/d
/content.lstrip/c\
{{- content.lstrip("\\n") -}}\
{%- for call in message.tool_calls or [] -%}\
{%- set args = call.function.arguments -%}\
{{- ("\\n" if content or not loop.first else "") + '<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' -}}\
{{- (args if args is string else args | tojson) + "}\\n</tool_call>" -}}\
{%- endfor -%}\
{{- "<|im_end|>\\n" -}}
