package policy_test

import (
	"fmt"
	"os"

	"github.com/offbook-dev/offbook/kit/policy"
)

func ExampleLoad() {
	// A deployment's settings hold the digest, and the build holds its own version and revision.
	const trusted = "081439028856540dd8196c2aa0af8df3d18f8f69625eb6dff49bc7fb50e2adf6"
	build := policy.Expect{Product: "shop", Version: "1.4.2", Revision: "d1e75aca758154ee2147853c02ec6716f4a7ea04", Files: os.DirFS("testdata")}

	granted, err := policy.Load("testdata/v1.json", trusted, build)
	fmt.Println(granted.Allows("refund-unattended"), err)

	build.Version = "1.4.3"
	granted, err = policy.Load("testdata/v1.json", trusted, build)
	fmt.Println(granted.Allows("refund-unattended"), err)
	// Output:
	// true <nil>
	// false nothing is granted: the artifact is for the version "1.4.2", not "1.4.3"
}
