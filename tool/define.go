package tool

import (
	"context"
	"fmt"
	"reflect"

	"archimedes/internal/sys/jsonx"
)

// Define completes base with the Parameters, Prepare and Run of a function that takes its arguments as a struct.
//
// A field's tags say what the model is told and what is accepted:
//
//	json:"name,omitzero"  its name; omitzero, omitempty or a pointer makes it optional
//	jsonschema:"…"        its description
//	enum:"a,b"            the strings that it may hold
//	alias:"x,y"           other names for it, which are accepted but not declared
//	declared:"false"      it is accepted, but the model is not told of it
//
// If Args has a method Validate() error, a call must pass that too. A Prepare that base already has sees the
// arguments first. Define panics if Args is recursive or has a field with no JSON form.
//
// Prepare repairs arguments whose meaning is plain and returns one canonical form: the struct's members alone, once
// each, in order and of their declared types. Run repairs nothing, so it acts on just what a guard has seen.
func Define[Args any](base Tool, run func(ctx context.Context, call Call, args Args) (Result, error)) Tool {
	shape := schemaOf(reflect.TypeFor[Args](), nil)
	decode := func(raw jsonx.Value) (args Args, err error) {
		if err = jsonx.Unmarshal(raw, &args); err != nil {
			return args, err
		}
		if validator, ok := any(&args).(interface{ Validate() error }); ok {
			err = validator.Validate()
		}
		return args, err
	}
	defined := base
	defined.Parameters = shape.appendJSON(nil)
	defined.Prepare = func(raw jsonx.Value) (_ jsonx.Value, err error) {
		if base.Prepare != nil {
			raw, err = base.Prepare(raw)
			if err != nil {
				return nil, err
			}
		}
		raw, err = shape.repairArguments(raw)
		if err != nil {
			return nil, fmt.Errorf("%w. Call %s again with %s", err, base.Name, shape.outline())
		}
		_, err = decode(raw)
		if err != nil {
			return nil, err
		}
		return raw, nil
	}
	defined.Run = func(ctx context.Context, call Call) (Result, error) {
		args, err := decode(call.Args)
		if err != nil {
			return Result{}, err
		}
		return run(ctx, call, args)
	}
	return defined
}
