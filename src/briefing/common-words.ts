/** Everyday words that, after a space, are one token in both cl100k and o200k. A test holds each to that. */
export const commonWords: ReadonlySet<string> = new Set(
  `
ability able abort about above absent absolute abstract accept acceptable accepted accepting accepts access accessed
accessible according account accuracy accurate achieve achieved acknowledge acknowledged acknowledges across act acting
action actions active actively actual actually add added adding addition additional additions address addressed
addresses adds adjust admin adopt adopted advanced advantage advice affect affected affecting affects after again
against age agent agents agree agreed agreement aims al algorithm algorithms all allow allowed allowing allows almost
alone along alongside alpha already also alt alter alternative alto always am amazing among amount an analysis analyzed
and angle animated another answer answered answers any anyone anything anyway anywhere api app appear appeared appears
append applicable application applications applied applies apply applying approach appropriate apps arbitrary
architecture are args argument arguments aria around array arrays arrive arrow article as aside ask asked asking asks
assert assertion assess assets assign assigned assignment assignments associated assume assumed async at attach
attached attempt attempted attempts attribute attributes au audio audit auditor auth authentication author auto
automatic automatically aux available avec avoid await away awesome axis back backend background backup backwards bad
banner bar bare base based basic basically batch be became because become becomes been before begin beginning begins
behalf behavior behaviour behind being believe belong belongs below bench benchmark benefits beside best better between
beyond big bigger bin binary bind binding bit blank block blocked blocks blow blue bodies body boolean both boundaries
boundary bounds box boxes branch break breaking breaks bridge bring bringing brings broad broadcast broke broken
browser browsers buffer buffered bug bugs build builder building builds built bulk bullet bump bundle bundled bus
business busy but button by byte bytes cache cached calculate calculated call callback callbacks called caller calling
calls came can cancel cancelled cannot cap capabilities capable capped capture captured card care careful carried carry
carrying case cases catalog catch categories category cause caused causes causing cc certain certificate chain
challenge chance change changed changes changing channel chapter character characters charge chart chat check checked
checking checks cheese child children choice choices choose choosing chunk chunks circumstances claim claimed claims
class classes clause clean cleanup clear cli click client clients clock clone close closed closely closing cluster cmd
code codes coding cold collect collected collection colon color colors column com combination combined come comes
coming command commands comment comments commercial commit commits committed common commonly communication
communications community companies company compare compared comparing comparison compatibility compatible competitive
compilation compile compiled compiler complete completed completely completion complex complexity compliance
complicated component components comprehensive compute computed computer computing con concept concrete concurrent
condition conditions confident config configuration configure configured confirm confirmed conflict connect connected
connection connections consecutive conservative consider considered considering consist consistent consistently
consists console const constant constants constraint construct constructed constructor consult consume consumer
consumers consumption contact contain contained containing contains content contents context continue continued
continuing contract contracts contribute contributions contributors control controlled controls convenience convenient
convention conversation conversion convert converted converts cookie cookies coordinate coordination coordinator copied
copies copy copyright core corner correct correctly correspond corresponding corrupt cost costs could count counter
counts coup couple cover coverage covered covers cp crash create created creates creating creation credit critical
cross css cup current currently cursor custom customize cut cycle damage damages dans dar dark data database date dates
day de deal dealing debug debugging decide decided decimal decision declarations declare declared decode dedicated deep
deeply default defaults define defined defines definitely definition definitions degrees del delay delete deleted
deliver delivered delivery demand demo depend dependencies dependency depending depends deploying depth der derived des
describe described describes describing description desde design designed desired desktop despite destination destroy
detail detailed details detect detected detection determine determined dev developer developers development diagnostic
dictionary did died dies diff differ difference differences different difficult dig digit digital direct directed
direction directly directories directory disable disabled disclaimer discuss discussion disk dispatch display displayed
displays disposable distance distinct distribute distributed distribution division do doc docs document documentation
documented documents does doing domain donation done door dot double down download downloaded downloads drag draw drawn
drink drive driven driver driving drop drops du due duplicate duration during dy dynamic each earlier early ease easier
easily easy edge edit editor effect effectively effort eight either el electron electronic element elements else
elsewhere em email embedded emit empty en enable enabled encode encoded encoding encounter encountered encourage end
ended ending endpoint ends enforce engine engineering engines enough ensure ensuring entire entirely entities entity
entre entries entry enum env envelope environment environments equal equality equals equivalent er error errors es
escape escaped especially essentially est establish estimated et eval evaluate evaluation even event events ever every
everyday everything evidence exact exactly example examples exceed except exception excess exclusive exec execute
executed execution exercise exist existing exists exit expanded expansion expect expectations expected expensive
experience experienced experiences experiment expert experts expired explains explicit explicitly explore export
exported exports exposed express expression expressions extend extended extends extension extensions extent external
extra extract extremely faced fact factor factory facts fade fail failed failing fails failure failures fair fairly
fake fall fallback falling falls false familiar family far fast faster fault favor favorite favour feature featured
features fed fee feed feedback feel fetch few fewer field fields fight figures file filed filename files fill filled
filter filters final financial find finding findings finds finish finished fire first fit fits five fix fixed fixes
fixture flag flags flat flavor fleet flight floor flow flush focus folder folders follow followed following follows
font foo fool for force forced forever forget fork form format formats formatted formatting forms forum forward found
foundation four fourth fraction frame framework free freeze frequency frequently fresh friendly from front fs full
fully function functional functionality functions fund fundamental furnished further future gallery gateway gave
general generally generate generated generates generating generation generations generator generic get gets getting git
give given gives giving glob global go goal goes going gone good goto governing grab gran grant granted graph great
greater green grid group groups grow grows guarantee guaranteed guard guess guide hack had half hand handful handle
handled handler handlers handles handling hands happen happens happy hard hardware has have having head header headers
heading health healthy heap hear heard heavily heavy held help helper helpers helpful helps here hereby hero hex hidden
hide high higher highlight highly hint his historical history hit hits hold holder holds home hook hooks host hosts hot
hour hours how however html hub huge human hundred icon id idea ideal ideas identical identify identity idle ids if
ignore ignored image images imagine immediately impact implement implementation implementations implemented
implementing implements import important imported imports impossible improve improved improving in inbox incident
include included includes including inclusion incoming incorrect increase increased increasing increasingly increment
indent independent index indexes indicate indicated indicates indicating indices individual individuals industry infer
infinite info information infrastructure init initial initialization initially inline inner input inputs insert
inserted inserts inside inspired install installation installed instance instanceof instances instead instruction
instructions int integer integers integration intelligence intended interact interaction interactive interested
interface interfaces internal interpret interval into introduced introduction invalid inventory investigation invoke
invoked involves is island isolated issue issues it item items iterate iterator its itself jest job jobs join journal
journey js json just keep keeping keeps kept kernel key keyboard keys keyword kill killed kind kinds know knowing known
knows la labels laid lands language languages large larger las last late later latest latter launch launched law lay
layer layout lazy le lead leaders leading leads leak lean learn lease least leave leaves leaving led left legacy legal
length les less let lets letters level lib libraries library license licensed life lift light lightweight like likely
likewise limit limitation limitations limited limits line linear lines link linked links lint list listed listen
listener listening listing lists literal literally little live lives lo load loaded loader loading loads local locally
located location locations lock log logged logger logging logic logo logs long longer look looked looking looks loop
los lose loses losing loss lost lot lots love low lowest luck ma machine machines made magic mail main maintain
maintained maintaining maintenance mais major majors make makes making mal manage managed management manager manual
manually many map mapping maps margin mark marked marker mass match matched matches matching material materials math
matrix matters max maximum may maybe me mean meaning meaningful means meant measure measured measures mechanism media
median medium meet member membership memory mentioned merely merge merged message messages meta metadata method methods
middle might migrate migration million milliseconds min mind minimal minimum minor minute minutes miss missed missing
mix mixed mobile mock mod mode model models modern modes modification modified modify module modules moment monthly
months more most mostly mount mounted mouse move moved moves moving ms much multiple must my na nam name named names
namespace naming narrow native nature navigate navigation ne near nearest nearly necessarily necessary need needed
needing needs negative neither nested nesting network never new newer newest newly next nice nicht nie no nobody node
nodes non none nor normal normalize normalized normally nos not note noted notes nothing notice nous now npm ns null
nullable number numbers numeric object objective objects observed obtain obtaining occur occurs od odd of off offer
offering offers official offset often old older omitted on once one ones online only onto open opened opening opens
operate operating operation operations operator opinion opposite opt option optional options or order ordered ordinary
origin original originally os other others otherwise ou our ours out outer output outputs outside outstanding over
overall overdue overflow overlay override own owned owner ownership owns pace package packages packet page pages paid
pair pairs par para paragraph parallel param parameter parameters parent parse parsed parser parsing part partial
particular particularly partition parts pas pass passed passes passing password past patch path paths pattern patterns
pause pauses pay paying payload pc peak peer pending people per percent perfect perform performance performed
performing perhaps period permission permissions permit permitted person persons phase pick picked picks pid piece
pieces pin pinned pipe pipeline place placed placeholder places plain plan planned planning plans platform play plays
please plugin plugins plus pod point pointer pointing points policies poll pool popular population port portion
portions ports position positions possibility possible post postgres potential potentially pour power powered pr
practices prefer preferred prefix prepare prepared present presented preserve preserved pretty prevent previous
previously pricing primarily principle print printed prints prior priority private probably probe problem problems
procedure process processed processes processing produce produced produces producing product production products
professional profile program programming programs progress project projects promise promises promote prompt proof prop
proper properly properties property proposed props protect protocol prove proves provide provided provider providers
provides providing provision proxy public publicly publish published pull pure purpose purposes push pushed pushing put
puts que queries query questions queue qui quick quickly quite quote quoted quotes race raise raised ran random range
ranges ranking ranks rare rather raw re reach reached reaches read reader readers reading readonly reads ready real
reality really reason reasonable receive received receives receiving recent recipient recognition recommend recommended
record recorded recording records recovery red redirect reduce reduced ref refer reference referenced references refers
reflect refresh refused refuses regarding regardless regex region register registered registration registry regular
reject rejected related relationships relative release released releases relevant reliable reload rely remain remaining
remains remember remote remove removed removes removing rename renamed render rendered repeat repeated replace replaced
replacement replaces replacing reply repo report reported reporting reports repository represent representation
represented representing represents reproduce request requested requests require required requirements requires
research reserved reset resolution resolve resolved resource resources respect respective respond response responses
responsibility responsible rest restore restrict restrictions rests result resulting results resume retain retry return
returned returning returns reuse reveal reverse review reviews revision rewrite rich right rights rises risk risks role
roles roll room root roughly round route routes routine row rows rule rules run running runs runtime safe safely safety
said same sample samples sans sauce save saved saves saving saw say saying says scalar scale scan scanned scanner
scenario scenarios schema schemas scheme science scientific scope screen screenshot script scripts scroll se sealed
seals search searching second secondary seconds secrets section sections security see seed seeing seem seems seen sees
segment segments select selected selection selector sell sem send sending sends sensitive sent sentence separate
separated separator sequence sequences ser serialize series serious serve served server servers serves service services
serving session sessions set sets setting settings setup several severity shadow shall shape share shared shares shell
ship shipped ships short shorter should show showing shown shows shut shutdown side sign signal signals signature
signed significant significantly signing silent similar simple simply sin since single site sites six size sizes skip
skips slice slight slightly slots slow slower small smaller smallest snapshot so sob sobre socket soft software sole
solid solution solutions solve some something sometimes somewhere son sort sorted source sources space spaces span
spawn speak speaks spec special specialist specific specification specifications specified specify speed spend spending
split sponsor spread square ss stable stack stale stand standalone standard stands stars start started starting starts
state stated statement statements states static stats status stay stays stderr stdout step steps stick still stop
stopped stops storage store stored stores stories story straight strategy stream streaming stress strict string strings
strip strong strongly structure structured structures style styled styles su sub subject submission submit submitted
submitting subsequent subset substantial succeeds success successfully such sufficient suffix suggest suit suitable
suite summary supplied supply support supported supporting supports sur sure surface surrounding swept switch symbol
sync syntax system systems tab table tables tabs tag tags take taken takes taking talk tap target targeted targeting
targets task tasks team teams tear tell tells tem template temporary ten tend terminal terms test tested testing tests
text texts than thank thanks that the their them theme then there therefore these they thin thing things think third
this thorough those though thought thoughts thousands thread three threshold through throughout throughput throw
throwing thrown throws thus time timeline timeout times timestamp timing tiny title to todo todos together toggle token
tokens told too took tool tools top topic total totally touches towards trace track tracking tracks traditional traffic
trailing training transaction transactions transfer transform transformation transforms transition transitions
translate translation travel treat treated tree trees trial tried tries trigger trimmed trip true truly trusted truth
try trying tu tuple turn turned turning turns twice two type typed typeof types typical typically typing um uma un una
unable unchanged undefined under underlying understand understanding understood une unexpected uniform union unique
unit unknown unless unlikely unread unsafe until unused unusual up update updated updates updating upgrade upon
upstream upward urgent uri url us usage use used useful user username users uses using usual usually util utilities
utility utils valid validate validated validation validator value values van var variable variables variant various
vary vendor verb verbose verdict verify version versions vertical very via vice video videos view virtual visible visit
visitor visual void votre vous vs wait waiting walking want wanted wants warm warning warranty was watched watching way
ways we weather web website websites week weekly weights welcome well went were what whatever when whenever where
whether which while white whitespace who whoever whole whom whose why wide wider width wild will win window windows
wire wish with within without wonderful word words work worked worker workers workflow working workplace works world
worried worry worse worth would wrap wrapped wrapper write writer writers writes writing written wrong wrote xxx year
years yet yield you your yours yourself zero zone
`
    .trim()
    .split(/\s/),
);
