package tool_test

import (
	"context"
	"fmt"

	"archimedes/llm"
	"archimedes/tool"
)

func ExampleDefine() {
	type args struct {
		Celsius float64 `json:"celsius" jsonschema:"The temperature"`
	}
	convert := tool.Define(
		tool.Tool{Tool: llm.Tool{Name: "fahrenheit", Description: "Convert a temperature."}, Effect: tool.Reads},
		func(_ context.Context, _ tool.Call, a args) (tool.Result, error) {
			return tool.Text(fmt.Sprint(a.Celsius*9/5+32, " °F")), nil
		},
	)

	// The agent repairs what a model gets slightly wrong, here a number in quotes, before it runs the tool.
	repaired, _ := convert.Prepare([]byte(`{"celsius":"100"}`))
	result, _ := convert.Run(context.Background(), tool.Call{Args: repaired})
	fmt.Println(string(repaired), result.Content.Text())
	// Output: {"celsius":100} 212 °F
}
