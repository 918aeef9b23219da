package reach

import (
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/syntax"
)

// guests says which packages a host loads when they are installed, though it need not list them. * is any.
var guests = map[syntax.Language]map[string][]string{
	syntax.JavaScript: table(`
express koa-views @koa/ejs consolidate @ladjs/consolidate @fastify/view @hapi/vision email-templates: ejs pug jade hbs handlebars mustache nunjucks twig liquidjs eta dot swig marko
consolidate @ladjs/consolidate: lodash underscore
knex sequelize typeorm @mikro-orm/core bookshelf redbean-node drizzle-orm keyv: pg pg-hstore pg-query-stream mysql mysql2 mariadb sqlite3 better-sqlite3 tedious mssql oracledb mongodb redis ioredis
mongodb mongoose: kerberos snappy saslprep aws4 socks bson-ext mongodb-client-encryption
ws: bufferutil utf-8-validate
node-fetch: encoding
pg: pg-native
debug: supports-color
jsdom: canvas
config convict rc: js-yaml yaml json5 toml hjson
next nuxt gatsby astro @sveltejs/kit @nestjs/core @angular/core @strapi/strapi strapi sails egg @adonisjs/core @loopback/core loopback moleculer react-native expo hexo ghost n8n node-red serverless: *`),
	syntax.Python: table(`
flask quart: python-dotenv asgiref watchdog simplejson blinker greenlet cryptography
requests urllib3 httpx httpcore aiohttp: brotli brotlicffi zstandard pysocks socksio pyopenssl cryptography certifi chardet charset-normalizer simplejson idna h2 aiodns
sqlalchemy sqlmodel peewee databases tortoise-orm: psycopg psycopg2 psycopg2-binary psycopg-binary asyncpg pymysql mysqlclient mysql-connector-python aiomysql aiosqlite pg8000 pyodbc pymssql oracledb cx-oracle greenlet
pyjwt python-jose pymysql passlib authlib oauthlib: cryptography pycryptodome bcrypt argon2-cffi ecdsa rsa pyjwt
beautifulsoup4 openpyxl feedparser: lxml html5lib chardet defusedxml pillow
jinja2 markdown: babel pygments
pydantic pydantic-settings: email-validator python-dotenv pyyaml
pymongo: dnspython pyopenssl certifi zstandard
redis: hiredis
uvicorn gunicorn: uvloop httptools websockets wsproto python-dotenv pyyaml watchfiles tornado setproctitle
qrcode reportlab imageio: pillow
django fastapi starlette sanic litestar pyramid celery kombu scrapy pandas polars dask xarray matplotlib transformers torch tensorflow langchain langchain-community llama-index apache-airflow streamlit gradio fsspec sphinx mkdocs ansible jupyter jupyterlab twisted: *`),
}

var (
	// selfStarting are servers and workers, which a deployment starts by a command that the repository need not hold.
	selfStarting = words(`gunicorn uvicorn hypercorn daphne waitress uwsgi granian gevent eventlet celery rq flower supervisor streamlit
		jupyter jupyterlab notebook jupyter-server mlflow apache-airflow ansible ansible-core awslambdaric pip setuptools newrelic ddtrace
		pm2 forever serve http-server next nuxt ts-node tsx dd-trace`)
	// injected are what a compiler makes shipped code import, whichever list they are in.
	injected = words(`tslib core-js regenerator-runtime @babel/runtime @babel/runtime-corejs3 @swc/helpers`)
	plugin   = regexp.MustCompile(`(^|[/-])(plugin|preset|loader|adapter|driver|transport|polyfill|theme|instrumentation)s?(-|$)`)
	// compiledWith gives the packages whose code goes into a file of a kind, which does not import them.
	compiledWith = table(`
.jsx .tsx: react preact solid-js next
.vue: vue nuxt
.svelte: svelte @sveltejs/kit
.astro: astro`)
	// polyfills are what a bundler may put in the place of Node's own modules.
	polyfills = table(`
crypto: crypto-browserify
stream: stream-browserify
http: stream-http
https: https-browserify
zlib: browserify-zlib
path: path-browserify
vm: vm-browserify
querystring: querystring-es3`)
	// programs gives the packages of commands that are named otherwise.
	programs = table(`
pm2-runtime: pm2
ng: @angular/cli
tsc: typescript
babel-node: @babel/node
django-admin: django
waitress-serve: waitress
airflow: apache-airflow`)
	shellPrograms = words(`cd cp mv rm mkdir echo cat test if then else fi export set true git docker docker-compose make sleep go`)
)

// hosts reports whether host may load guest by convention.
func hosts(language syntax.Language, host, guest string) bool {
	if listed := guests[language][host]; slices.Contains(listed, "*") || slices.Contains(listed, guest) {
		return true
	}
	if scope, _, scoped := strings.Cut(host, "/"); scoped && strings.HasPrefix(guest, scope+"/") {
		return true
	}
	// Plugins are named after their host, as flask-login and @fastify/cors are.
	return strings.HasPrefix(guest, host+"-") || strings.HasSuffix(guest, "-"+host) || strings.HasPrefix(guest, "@"+host+"/")
}
