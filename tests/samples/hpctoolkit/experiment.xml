<?xml version="1.0"?>
<!DOCTYPE HPCToolkitExperiment [
<!ELEMENT HPCToolkitExperiment (Header, SecCallPathProfile)>
]>
<HPCToolkitExperiment version="2.1">
<SecCallPathProfile i="0" n="ocean">
<SecHeader>
<MetricTable>
<Metric i="2" n="CPUTIME (usec):Sum (I)" v="derived-incr" t="inclusive"/>
<Metric i="3" n="CPUTIME (usec):Sum (E)" v="derived-incr" t="exclusive"/>
</MetricTable>
<MetricDBTable><MetricDB i="0" n="CPUTIME (usec) (I)" db-id="0"/></MetricDBTable>
<LoadModuleTable><LoadModule i="1" n="ocean"/><LoadModule i="2" n="/lib/libmpi.so.40"/></LoadModuleTable>
<FileTable><File i="1" n="ocean.F90"/></FileTable>
<ProcedureTable><Procedure i="1" n="main"/><Procedure i="2" n="solve"/><Procedure i="3" n="progress"/></ProcedureTable>
</SecHeader>
<SecCallPathProfileData>
<M n="2" v="1e+07"/>
<PF i="2" l="1" lm="1" f="1" n="1"><M n="2" v="1e+07"/>
<C i="3" l="5"><M n="2" v="9e+06"/>
<PF i="4" l="20" lm="1" f="1" n="2"><M n="2" v="9e+06"/><M n="3" v="3e+06"/>
<C i="5" l="25"><M n="2" v="6e+06"/>
<PF i="6" l="20" lm="1" f="1" n="2"><M n="2" v="4e+06"/></PF>
<PF i="7" l="0" lm="2" f="1" n="3"><M n="2" v="2e+06"/></PF>
</C>
</PF>
</C>
</PF>
</SecCallPathProfileData>
</SecCallPathProfile>
</HPCToolkitExperiment>
