package symbols

import "strings"

func set(words string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		all[word] = true
	}
	return all
}

// nicknames are what code calls a family of packages.
var nicknames = map[string]string{
	"lodash": "_", "underscore": "_", "jquery": "$", "jsonwebtoken": "jwt", "pillow": "pil", "tensorflow": "tf", "numpy": "np",
	"pandas": "pd", "scikit": "sklearn", "opencv": "cv2", "beautifulsoup4": "bs4", "pytorch": "torch", "paddlepaddle": "paddle",
}

var (
	// kinds say that the name beside them is a symbol, and notKinds that it is none.
	kinds = set(`function functions method methods class classes constructor constructors decorator decorators middleware
		api apis helper helpers utility filter filters`)
	templateKinds = set(`filter filters tag tags`)
	// Only these make a symbol of a plain English word.
	plainKinds = set(`function functions method methods`)
	notKinds   = set(`option options parameter parameters param params argument arguments arg args header headers property properties
		attribute attributes key keys field fields setting settings variable variables flag flags value values file files directory
		folder endpoint endpoints route routes package packages module modules library libraries cookie cookies mode config
		configuration regex regexp string strings command commands tool plugin element elements version versions branch table column
		permission permissions role user users page view event events format formats protocol scheme dependency extension backend
		environment env list array dictionary dict input inputs url urls path paths name names type types token tokens component
		tag tags hook server service app application integration feature binary script tensor tensors model models provider operator`)

	// describing words stand before "function" without being its name.
	describing = set(`a an the this that these those its their his her any all some each every no other another same such which whose one two three
		both either several multiple many various certain specific following above below new old first second last main only own and or of in to for with
		by on as is are be not via from when if affected vulnerable unsafe insecure safe secure malicious arbitrary crafted unknown unspecified internal
		external public private protected static custom default native builtin exported exposed underlying corresponding related respective given
		provided supplied original deprecated legacy dangerous sensitive global local remote anonymous async recursive generic special magic different
		callback helper utility wrapper handler getter setter constructor class instance member object prototype library package module api core system
		python javascript js node lambda arrow http request authentication authorization auth payment hash cryptographic encryption decryption
		compression validation verification sanitization comparison conversion serialization deserialization initialization retrieval derivation
		generation creation management inference kernel shape login logout search upload download import export preview admin user reset password
		file view backup comment registration edit signature random key string template's access attack security entry regex test cloud rpc`)

	products = set(`javascript typescript nodejs github gitlab openssl libressl boringssl mysql postgresql sqlite mongodb graphql websocket websockets oauth oauth2
		openid ipv4 ipv6 macos ios redos dos ddos poc pypi cpython pypy tensorflow pytorch numpy openstack youtube powershell latex mitm openai
		langchain llamaindex fastapi sqlalchemy jupyterlab jupyterhub openapi webassembly imagemagick wordpress ipython rabbitmq openssh
		freebsd devops oauthlib huggingface mlflow e.g i.e tflite mathml webdav grpc mtls`)

	builtIns = set(`eval exec Function Object Array String Number Buffer Promise Proxy Reflect RegExp JSON Math Symbol Date constructor prototype
		toString valueOf hasOwnProperty decodeURIComponent encodeURIComponent decodeURI parseInt setTimeout require innerHTML XMLHttpRequest
		null undefined true false None True False getattr setattr isinstance len int str repr open print assert Popen nullptr memcpy malloc`)
	pythonModules = set(`os sys re subprocess pickle marshal shutil tarfile zipfile tempfile urllib socket ssl json ast importlib pathlib
		http email xml random hashlib hmac asyncio logging ctypes builtins io base64 zlib gzip string bytes dict shlex std
		yaml torch numpy np pandas cloudpickle dill joblib requests httpx lxml jinja2 huggingface_hub`)
	nodeModules = set(`fs os child_process process console window document location global globalThis http https net crypto vm module url`)

	// leadIns stand before what is blamed, and verbs after it.
	leadIns = set(`via in within through calling call invoking invoke using use affects to into of`)
	verbs   = set(`is are was were has have had does do did can could may might will would allows allow allowed fails fail failed accepts accept
		uses use used lacks mishandles incorrectly improperly never passes performs returns treats treated parses parsed trusts exposes contains suffers
		leaks crashes creates writes reads executes evaluates ignores skips builds constructs validates checks loads derives forces substitutes
		vulnerable permits enables causes leads doesn didn don only silently unconditionally recursively`)
	callers       = set(`calls uses invokes`)
	clauseOpeners = set(`^ , : that`)
	copulas       = set(`new : is are include`)
	fillers       = set(`the a an its 's new`)
	joints        = set(`, and or / &`)
)
